"""Chunks that threads read and check for themselves, so that one thread need not do it for all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import TypeAlias

from subword.corpus.parts import can_be_cut, cut_places
from subword.corpus.reader import CHUNK_SIZE, Chunk, Corpus
from subword.corpus.sources import Source
from subword.text.cuts import FindCut

#: Any thread may call it.
ReadChunk: TypeAlias = Callable[[], Chunk]

#: How far before a chunk's end a cut is looked for.
_WINDOW = 1 << 13
#: In chunks: a longer stretch in which no cut was seen is read in order, and searched in full.
_LONGEST = 4


@dataclass(frozen=True)
class AlreadyRead:
    """A ReadChunk that holds its chunk, which may be of any size."""

    chunk: Chunk

    def __call__(self) -> Chunk:
        return self.chunk


def chunk_readers(
    corpus: Corpus, find_cut: FindCut, size: int = CHUNK_SIZE, *, promptly: bool = False
) -> Iterator[ReadChunk]:
    """The text of `corpus.chunks`, though maybe cut at other places that `find_cut` allows.

    Only a large, plain, local file in UTF-8 is left to the threads. All else is read here.
    """
    is_files = type(corpus) is Corpus and corpus.size is not None and corpus.encoding == "utf-8"
    if not (is_files and any(_is_large(source, size) for source in corpus.sources)):
        yield from map(AlreadyRead, corpus.chunks(find_cut, size, promptly=promptly))
        return
    before = 0
    for source in corpus.sources:
        for piece in _pieces(source, size, find_cut):
            length, file = piece.size or 0, corpus.of_sources([piece])
            # A file's start says how it is written, and its end may have moved.
            is_inner = piece is not source and piece.start and piece.stop is not None
            if is_inner and length <= _LONGEST * size:
                yield partial(_read_whole, file, find_cut, before + length)
            else:
                for chunk in file.chunks(find_cut, size):
                    yield AlreadyRead(replace(chunk, position=before + chunk.position))
            before += length


def _is_large(source: Source, size: int) -> bool:
    return (source.size or 0) > 2 * size and source.layout == "text" and not source.is_remote


def _pieces(source: Source, size: int, find_cut: FindCut) -> Iterator[Source]:
    if not (_is_large(source, size) and (source.is_piece or can_be_cut(source))):
        yield source
        return
    cuts, end = cut_places(source, size, find_cut, _WINDOW), source.start + (source.size or 0)
    for start, stop in pairwise(chain([source.start], cuts, [end])):
        yield replace(
            source, start=start, stop=stop if stop < end else source.stop, size=stop - start
        )


def _read_whole(file: Corpus, find_cut: FindCut, position: int) -> Chunk:
    (chunk,) = file.chunks(find_cut, (file.size or 0) + 1)
    return replace(chunk, position=position)
