"""Parts a corpus into text to learn from and text to measure on, in one pass."""

import re
from collections.abc import Iterator

from subword.corpus.reader import Corpus
from subword.splitting import Splitting

#: Passages are a hundredth of the text, within these bounds, so that even one long line is parted.
_SHORTEST, _LONGEST = 20, 10_000
_MAX_HELD_CHARACTERS = 4_000_000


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
