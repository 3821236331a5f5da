"""Calling a tokenizer, for a transformer's inputs."""
