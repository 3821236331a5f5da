"""The tokenizers. Their public names are imported from `subword`."""
