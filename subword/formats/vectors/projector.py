"""The two files that TensorBoard's Embedding Projector opens."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from subword.errors import FormatError

FILES = ("vectors.tsv", "metadata.tsv")


def write_projector(folder: Path, words: Iterable[str], blocks: Iterable[np.ndarray]) -> None:
    """A line for each word in both. Metadata of one column has no header."""
    with open(folder / FILES[1], "w", encoding="utf-8", newline="\n") as file:
        for word in words:
            # The projector passes over a blank line, and would give its vector to the next word.
            if not word.replace("\ufeff", "").strip() or any(c in word for c in "\t\n\r"):
                word = word.encode("unicode_escape").decode().replace(" ", r"\x20")
            if not word:
                raise FormatError('the "projector" format can\'t hold an empty word; use save()')
            file.write(word + "\n")
    with open(folder / FILES[0], "wb") as binary:
        for block in blocks:
            np.savetxt(binary, block, "%.9g", "\t")
