"""`python -m subword`, which is the `subword` command."""

from importlib import import_module

if __name__ == "__main__":
    import_module("subword.cli.main").main()
