"""Learning merges."""
