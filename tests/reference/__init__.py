"""Slow, plain twins of the fast code. The tests hold each pair to the same results."""
