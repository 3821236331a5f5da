"""Hugging Face's tokenizer files, folders and hub."""
