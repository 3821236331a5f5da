"""Small sample texts, written for this project."""
