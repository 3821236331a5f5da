"""Skip-gram batches and vector training."""
