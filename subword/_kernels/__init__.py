"""Compiled loops: arrays in, arrays out, no I/O and no GIL.

Each module is Cython in pure-Python mode, and trusts its arguments: Python checks them first.
"""

from importlib.machinery import ExtensionFileLoader
from importlib.util import find_spec

# Their sources are valid Python, which would run a hundred times slower where it ran at all.
if not isinstance(getattr(find_spec(".base.buffers", __name__), "loader", 0), ExtensionFileLoader):
    raise ImportError(
        "subword's kernels are not compiled; run `pip install .` or `make build` in its folder"
    )
