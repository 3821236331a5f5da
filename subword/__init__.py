"""Subword tokenizers, skip-gram data and fastText-style word vectors."""

import lazy_loader

from subword import errors as errors

__version__ = "0.2.0"

# The public names are those in __init__.pyi. Each is imported at first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
