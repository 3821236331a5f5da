"""Parts a corpus into text to learn from and text to measure on, in one pass."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np

from subword._kernels.encode.encoder import Counter
from subword.corpus.counting import WordCounts
from subword.corpus.reader import Chunk, Corpus
from subword.text.cuts import FindCut, safe_cut
from subword.text.splitting import Splitting

#: Passages are a hundredth of the text, within these bounds, so that even one long line is parted.
_SHORTEST, _LONGEST = 20, 10_000
_MAX_HELD_CHARACTERS = 4_000_000
TRAINING_SHARE = 0.9


def split_corpus(corpus: Corpus, held: list[str]) -> Iterator[str]:
    """Yield nine passages in ten, and put the tenth in `held`; of a large corpus, fewer."""
    period, size = 10, 0
    for number, passage in enumerate(_passages(corpus), 1):
        if number % period:
            yield passage
            continue
        held.append(passage)
        size += len(passage)
        if size > _MAX_HELD_CHARACTERS:
            yield from held[::2]
            del held[::2]
            period, size = 2 * period, sum(map(len, held))


def _passages(corpus: Corpus) -> Iterator[str]:
    seen = 0
    for chunk in corpus.chunks(Splitting().text_cut()):
        text = "\n".join(chunk.texts())
        seen += len(text)
        length = min(max(seen // 100, _SHORTEST), _LONGEST)
        yield from re.findall(rf"(?s).{{1,{length}}}[^ \t\n]{{0,{_LONGEST}}}", text)


class HeldOut:
    """The words of the text that is set aside. The text itself is not kept."""

    def __init__(self, splitting: Splitting) -> None:
        self.bytes = 0
        self._splitting = splitting
        self._counters = {each: Counter(each.compile()) for each in {splitting, Splitting()}}

    def add(self, chunk: Chunk) -> None:
        self.bytes += len(chunk.data)
        data, ends = chunk.data, chunk.text_ends.tolist()
        if self._splitting.metaspace and chunk.is_plain:
            # Its model learns that a line opens with a mark, which only a text's start gets.
            lines = data.split(b"\n")
            data, ends = b"".join(lines), list(accumulate(map(len, lines)))
        for counter in self._counters.values():
            counter.count(data, ends, 1)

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
