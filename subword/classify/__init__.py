"""Text classifiers: training our own, opening fastText's, and scoring either."""

import lazy_loader

# The public names are those in __init__.pyi. Each is imported at first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
