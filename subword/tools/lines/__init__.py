"""A corpus to lines of tokens and back, for `encode` and `decode`."""
