"""Random numbers as a pure function of a key and a counter (SplitMix64).

With no generator to advance, any part of an epoch can be drawn alone. So workers, ranks and a
resumed run all see the same epoch, and NumPy, PyTorch and the kernel give the same bits.
"""

import hashlib
from typing import Any, TypeAlias

#: A NumPy array or a PyTorch tensor.
Array: TypeAlias = Any

# As signed numbers, since PyTorch has no arithmetic on uint64. Products wrap around.
_STEP = 0x9E3779B97F4A7C15 - 2**64
_ROUNDS = ((30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64))


def derive_key(*parts: int | str) -> int:
    """A 63-bit key that is unrelated to that of any other `parts`."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def random_bits(key: int | Array, counters: Array) -> Array:
    """63 random bits for each int64 counter."""
    bits = counters * _STEP + key
    for shift, factor in _ROUNDS:
        _fold(bits, shift)
        bits *= factor
    _fold(bits, 31)
    bits &= 2**63 - 1
    return bits


def _fold(bits: Array, shift: int) -> None:
    high = bits >> shift
    high &= 2 ** (64 - shift) - 1  # drops the copies of the sign bit
    bits ^= high
