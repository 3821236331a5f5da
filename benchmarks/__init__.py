"""Side-by-side runs against other tools: `python -m benchmarks --help`.

A suite is a module here with a function `jobs()`. Its contenders also run in the peers' own
environments, so at its top it imports only the standard library and this package.
"""
