"""Normalising, splitting and added tokens."""
