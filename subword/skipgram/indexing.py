"""A corpus turned into word ids once, for every epoch to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from subword._util.progress import Progress
from subword.corpus.counting import count_words
from subword.corpus.reader import Chunk, Corpus
from subword.corpus.to_ids import WordIndex
from subword.errors import InputError
from subword.ragged import Ragged
from subword.skipgram.spool import Spool, SpoolWriter
from subword.text.splitting import Splitting
from subword.vocab import Vocab

UNKNOWN = "<unk>"
WHITESPACE = Splitting(rule="whitespace")


@dataclass(frozen=True, eq=False)
class IndexedCorpus:
    """Sentence `i` is `ids[offsets[i]:offsets[i + 1]]`. No sentence is empty.

    Both arrays are read-only, and memory-mapped when they are large.
    """

    _ids: Spool
    _offsets: Spool

    @property
    def ids(self) -> np.ndarray:
        return self._ids.array

    @property
    def offsets(self) -> np.ndarray:
        return self._offsets.array

    def read(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """A copy of `ids[start:stop]`, and its own offsets, from 0 to its length.

        A sentence that crosses either end is cut there. However much is read in this way, the
        corpus does not stay in memory.
        """
        ids = self.ids[start:stop].copy()
        first, last = np.searchsorted(self.offsets, [start + 1, start + len(ids)])
        offsets = np.concatenate([[0], self.offsets[first:last] - start, [len(ids)]])
        self.release()
        return ids, offsets

    def release(self) -> None:
        """Take the pages that were read out of resident memory. Safe while others still read."""
        self._ids.release()
        self._offsets.release()


def index_corpus(
    corpus: Corpus,
    vocab_words: Sequence[str],
    splitting: Splitting,
    *,
    threads: int | None = None,
    progress: Progress = False,
    first_id: int = 0,
    spelled: Ragged | None = None,
) -> IndexedCorpus:
    """Each line's words as their positions in `vocab_words`, counted from `first_id`.

    Other words are dropped, and so is a line that is left with none. With `spelled`, each of
    `vocab_words` stands for its row of ids there.
    """
    index = WordIndex(vocab_words, splitting)

    def known_words(chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        lines = index.encode_lines(chunk)
        known = lines.values >= 0
        ends = lines.offsets[1:-1] if chunk.continues else lines.offsets[1:]
        ends = ends - np.searchsorted(np.flatnonzero(~known), ends)
        if spelled is None:
            return lines.values[known] + first_id, ends
        rows = spelled.take(lines.values[known])
        return rows.values + first_id, rows.offsets[ends]

    last_end = 0
    cut, pacing = splitting.text_cut(), dict[str, Any](threads=threads, progress=progress)
    with SpoolWriter(np.int32) as ids, SpoolWriter(np.int64) as offsets:
        offsets.append([0])
        for _, (words, ends) in corpus.map(known_words, cut, "Indexing", **pacing):
            ends += ids.length
            ends = ends[np.diff(ends, prepend=last_end) > 0]
            last_end = ends[-1] if len(ends) else last_end
            ids.append(words)
            offsets.append(ends)
        if last_end < ids.length:
            offsets.append([ids.length])
        return IndexedCorpus(ids.finish(), offsets.finish())


def count_vocab(
    corpus: Corpus, min_count: int, *, threads: int | None, progress: Progress
) -> tuple[Vocab, dict[str, int]]:
    """The words seen `min_count` times or more, after `<unk>`; and the count of every word."""
    counts = count_words(corpus, WHITESPACE, threads=threads, progress=progress).to_dict()
    if not counts:
        raise InputError(f"{corpus.name} has no words; give a text with a sentence on each line")
    vocab = Vocab.from_counts(counts, min_count=min_count, unk_token=UNKNOWN)
    if len(vocab) == 1:
        raise InputError(
            f"no word of {corpus.name} is seen {min_count:,} times or more; "
            "use more text or a lower min_count"
        )
    return vocab, counts
