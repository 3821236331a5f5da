"""Sets a part of a corpus aside while it is being counted, so that a sweep reads it only once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subword._kernels.encoder import Counter
from subword.corpus.counting import WordCounts
from subword.corpus.reader import Chunk, Corpus
from subword.cuts import FindCut, safe_cut
from subword.splitting import Splitting

TRAINING_SHARE = 0.9


class HeldOut:
    """The words of the text that is set aside. The text itself is not kept."""

    def __init__(self, splitting: Splitting) -> None:
        self.bytes = 0
        self._splitting = splitting
        self._counters = {each: Counter(each.compile()) for each in {splitting, Splitting()}}

    def add(self, chunk: Chunk) -> None:
        self.bytes += len(chunk.data)
        for counter in self._counters.values():
            counter.count(chunk.data, chunk.text_ends.tolist(), 1)

    def finish(self) -> tuple[WordCounts, int]:
        """The words as the model splits them, and the number that whitespace parts."""
        found = {
            splitting: WordCounts.from_table(counter.finish(), splitting)
            for splitting, counter in self._counters.items()
        }
        return found[self._splitting], int(found[Splitting()].counts.sum())


class WithoutHeldOut(Corpus):
    """A corpus that gives the last tenth of each chunk to `held_out`.

    A run of text is a fairer test than scattered lines, whose rare words are also in the lines
    around them.
    """

    def __init__(self, corpus: Corpus, held_out: HeldOut) -> None:
        self.encoding, self.field, self.sources = corpus.encoding, corpus.field, corpus.sources
        self._corpus, self._held_out = corpus, held_out

    @property
    def size(self) -> int | None:
        return self._corpus.size

    def _read(self, size: int, find_cut: FindCut, promptly: bool) -> Iterator[Chunk]:
        for chunk in self._corpus._read(size, find_cut, promptly):
            data, ends = chunk.data, chunk.text_ends
            limit = int(len(data) * TRAINING_SHARE)
            earlier = ends[ends <= limit]
            cut = int(earlier.max(initial=0)) or safe_cut(data[:limit], 0) or len(data)
            self._held_out.add(Chunk(data[cut:], ends[ends > cut] - cut))
            yield replace(chunk, data=data[:cut], text_ends=np.append(ends[ends < cut], cut))
