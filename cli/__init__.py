"""The `subword` command: the only code that prints or exits."""
