"""The only importer of transformers' tokenizer classes. `tok.to_transformers()` leads here."""
