"""Unigram: the likeliest way to cut a word into pieces, and what its trainer repeats."""
