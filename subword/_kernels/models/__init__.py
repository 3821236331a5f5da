"""How each model cuts one word."""
