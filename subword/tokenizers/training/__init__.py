"""What the models share in training."""
