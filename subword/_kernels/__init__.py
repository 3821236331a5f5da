"""Compiled loops: arrays in, arrays out, no I/O and no GIL.

Each module is Cython in pure-Python mode, and trusts its arguments: Python checks them first.
"""

NOT_COMPILED = (
    "subword's kernels are not compiled; run `pip install .` or `make build` in its folder"
)
