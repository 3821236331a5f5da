"""Tables that people make and edit: counts, word lists and evaluation sets."""
