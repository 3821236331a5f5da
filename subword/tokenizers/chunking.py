"""`tok.chunk`: a text as slices that each fit a number of tokens."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from subword._kernels.encode.chunker import find_chunks
from subword._kernels.encode.encoder import Encoder
from subword._util.checks import check_int, check_text
from subword._util.threads import ordered_map, thread_count
from subword.errors import SettingError

#: Threads take sections of about this many characters, and no chunk lies across two.
SECTION = 1 << 19
_SECTION_ENDS = (re.compile(r"\n\r?\n(?=\S)"), re.compile(r"\n(?<=[.!?。]\n)(?=\S)"))


def chunk_spans(
    encoder: Encoder, text: str, max_tokens: int, overlap: int, threads: int | None
) -> np.ndarray:
    """A row for each chunk, with its start and its end."""
    if not isinstance(text, str):
        check_text("text", text)
    max_tokens = check_int("max_tokens", max_tokens, minimum=1)
    if check_int("overlap", overlap) >= max_tokens:
        raise SettingError(
            f"overlap= (--overlap) must be less than the {max_tokens:,} tokens of a chunk; lower it"
        )

    def cut(section: tuple[int, int]) -> np.ndarray:
        spans = encoder.with_worker(find_chunks, text, *section, max_tokens, overlap)
        reached = spans[-1, 1] if len(spans) else section[0]
        if reached < section[1]:
            character = check_text("text", text)[reached]
            raise SettingError(
                f"the character {character!r} at position {reached:,} is "
                f"{len(encoder.encode(character, False))} tokens, which no chunk can hold; raise "
                "max_tokens= (--max-tokens)"
            )
        return spans

    borders = [] if overlap else list(_section_ends(text, max(SECTION, 1000 * max_tokens)))
    threads = min(thread_count(threads), len(borders) + 1)
    return np.concatenate(list(ordered_map(cut, pairwise([0, *borders, len(text)]), threads)))


def _section_ends(text: str, size: int) -> Iterator[int]:
    """Ends of paragraphs, where chunks would gladly end anyway."""
    for near in range(size, len(text) - size // 2, size):
        found = (pattern.search(text, near, near + size // 16) for pattern in _SECTION_ENDS)
        if match := next(filter(None, found), None):
            yield match.end()
