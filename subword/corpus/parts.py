"""A corpus as parts that can be read apart: by other machines, or after an interruption."""

import codecs
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from subword.corpus.reader import Corpus
from subword.corpus.records import starts_with_records
from subword.corpus.sources import Source
from subword.corpus.utf8 import LINE_END_WINDOW, lines_end_in_cr
from subword.text.cuts import FindCut, line_cut

#: How far before a part's greatest length a cut is looked for.
_WINDOW = 1 << 20


def split_into_parts(corpus: Corpus, size: int, find_cut: FindCut) -> list[Corpus]:
    """Parts of up to `size` stored bytes where files allow, in order: small files are grouped, and
    large ones cut. A file that is compressed, a table, on the web or not UTF-8 stays whole.
    """
    if not corpus.sources or not corpus.is_rereadable:
        return [corpus]
    groups: list[list[Source]] = []
    room = 0
    for source in corpus.sources:
        if not source.is_remote:
            # Another process has another working folder.
            source = replace(source, path=os.path.abspath(source.path))
        cut = line_cut if source.layout == "jsonl" else find_cut
        for piece in _pieces(source, size, cut) if corpus.encoding == "utf-8" else [source]:
            length = size if piece.size is None else piece.size
            if not groups or length > room:
                groups.append([])
                room = size
            groups[-1].append(piece)
            room -= length
    return [corpus.of_sources(group) for group in groups]


def _pieces(source: Source, size: int, find_cut: FindCut) -> list[Source]:
    total = source.size or 0
    if total <= size or not can_be_cut(source):
        return [source]
    bounds = [0, *cut_places(source, size, find_cut, _WINDOW), total]
    return [
        replace(source, start=start, stop=stop if stop < total else None, size=stop - start)
        for start, stop in pairwise(bounds)
    ]


def can_be_cut(source: Source) -> bool:
    """Not if its later parts can be understood only from its start."""
    if source.compression or source.layout not in ("text", "jsonl") or not source.is_seekable:
        return False
    with source.open(seekable=True) as file:
        start = file.read(LINE_END_WINDOW)
    if lines_end_in_cr(start):
        return False
    is_cut, start = len(start) == LINE_END_WINDOW, start.removeprefix(codecs.BOM_UTF8)
    if source.layout == "text":
        return not starts_with_records(start, is_cut)
    return start.lstrip().startswith(b"{")


def cut_places(source: Source, size: int, find_cut: FindCut, window: int) -> Iterator[int]:
    """A place in the file about every `size` bytes, where the `window` before it has one."""
    window, total = min(size, window), source.start + (source.size or 0)
    with source.open(seekable=True) as file:
        end = source.start + size
        while end < total:
            file.seek(end - window)
            # A cut is judged by the character before it, which must be in the window.
            cut = find_cut(file.read(window), 3)
            if cut:
                end += cut - window
                yield end
            end += size
