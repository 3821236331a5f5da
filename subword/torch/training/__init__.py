"""Training word vectors on a device."""
