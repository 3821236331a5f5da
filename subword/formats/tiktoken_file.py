"""A `.tiktoken` file: on each line a token's bytes in base64, a space, and its rank."""

import base64
import os
from collections.abc import Mapping

from subword._files import StrPath, read_text
from subword.errors import FormatError

#: Special tokens and unused slots leave gaps among the ranks, but never this many.
MAX_GAPS = 2**21


def read_ranks(path: StrPath) -> dict[bytes, int]:
    """Each token's rank, which is both its id and its priority."""
    lines = read_text(path).replace("\r", "\n").split("\n")
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            encoded, digits = line.split()
            # Whisper's file holds an id open with an empty token, which it writes as "=".
            token = b"" if encoded == "=" else base64.b64decode(encoded, validate=True)
            rank = int(digits)
        except ValueError:
            problem = f"is not base64, a space and a rank: {line[:60]!r}"
        else:
            if not 0 <= rank < len(lines) + MAX_GAPS:
                problem = f"has the rank {digits[:20]}, which is out of range"
            elif token in ranks or rank in taken:
                problem = "repeats an earlier token or rank"
            else:
                ranks[token] = rank
                taken.add(rank)
                continue
        raise FormatError(
            f"{os.fspath(path)}, line {number}, {problem}; it is damaged, or not a tiktoken file"
        )
    ranks.pop(b"", None)
    return ranks


def format_ranks(ranks: Mapping[bytes, int]) -> str:
    r"""
    >>> format_ranks({b" the": 262, b"!": 0})
    'IQ== 0\nIHRoZQ== 262\n'
    """
    in_order = sorted(ranks, key=ranks.__getitem__)
    return "".join(f"{base64.b64encode(token).decode()} {ranks[token]}\n" for token in in_order)
