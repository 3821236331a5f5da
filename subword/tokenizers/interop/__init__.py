"""Tokenizers from and to other tools' formats. A reader is handed the models' classes."""
