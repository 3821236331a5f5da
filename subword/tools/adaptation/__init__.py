"""New words for a pretrained model: choosing them, and writing its weights."""
