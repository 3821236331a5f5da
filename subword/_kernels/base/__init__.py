"""Buffers, strings and machine instructions."""
