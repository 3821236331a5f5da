"""Plumbing that knows nothing of subwords."""
