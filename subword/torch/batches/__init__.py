"""Skip-gram batches that are drawn on a device."""
