"""What models that are trained by merging share: learning more; and in the BPEs, a merge list."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from subword._kernels.models.merge_lists import MergeList
from subword._kernels.models.merge_ranks import LIMIT
from subword._util.checks import check_bool, check_texts
from subword._util.progress import Progress
from subword._util.threads import thread_count
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.reader import Corpus
from subword.errors import InputError
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.hooks import Step
from subword.tokenizers.lineage import Lineage
from subword.tokenizers.state import derived
from subword.tokenizers.training.draft import Draft
from subword.tokenizers.training.options import MergeOptions
from subword.vocab import Vocab


class TrainedByMerging(Tokenizer):
    overlapping = False

    @property
    @abstractmethod
    def join(self) -> Callable[[str, str], str]:
        """Spells the token that two make."""

    @abstractmethod
    def symbols_of(self, words: WordCounts) -> Iterator[tuple[str, int]]:
        """The tokens that the words need before any merge, with their counts."""

    @abstractmethod
    def with_merges(self, vocab: Vocab, merges: list[tuple[str, str]]) -> Self:
        """Itself with a longer vocabulary, whose new tokens these merges made."""

    def before_merges(self, words: WordCounts) -> Ragged:
        """The words as further merges will find them."""
        return self.cut_words(words.utf8)

    def learn_more(
        self, corpus: Corpus, options: MergeOptions, threads: int | None, progress: Progress
    ) -> Self:
        vocab, specials = self.vocab, self.vocab.special_tokens
        words = count_words(
            corpus, self.splitting, threads=threads, progress=progress, special_tokens=specials
        ).unless_blank()
        # A word that was added is one token already, so merges for it would be wasted.
        if added := {self.splitting.normalize(t.text) for t in self.added if not t.special}:
            words = words.select(np.array([word.strip() not in added for word in words.words]))
        draft = Draft(options, vocab, vocab.to_tokens([*self.reserved_ids, *self.byte_ids]))
        for token, count in dict(self.symbols_of(words)).items():
            if token not in vocab:
                draft.add(token, count)
        rows = self.replace(vocab=draft.to_vocab()).before_merges(words)
        # A token that is a name and not a text pairs with nothing.
        symbols = np.arange(len(draft.tokens), dtype=np.int32)
        symbols[[*vocab[specials], *self.byte_ids]] = -1
        rows = Ragged(symbols[rows.values], rows.offsets)
        merges = draft.learn(rows, words.counts, self.join, thread_count(threads), progress)
        return self.with_merges(draft.to_vocab(), merges)


class MergingTokenizer(TrainedByMerging):
    def __init__(
        self,
        vocab: Vocab,
        merges: Iterable[Sequence[str]],
        *,
        ignore_merges: bool = False,
        fuse_unknown: bool = False,
        drop_unknown: bool = False,
        **shared: Any,
    ) -> None:
        """Other tools' models need three switches that ours leave off.

        `ignore_merges`: a word that is a token is that token, whatever the merges would make.
        `fuse_unknown`: a run of unknown characters is one unknown token.
        `drop_unknown`: with no unknown token, such a character is left out, and is no error.
        """
        super().__init__(vocab, **shared)
        pairs = as_pairs(merges)
        self._ignore_merges = check_bool("ignore_merges", ignore_merges)
        self._unknowns = {
            "fuse_unknown": check_bool("fuse_unknown", fuse_unknown),
            "drop_unknown": check_bool("drop_unknown", drop_unknown),
        }
        if max(self.num_ids, len(pairs)) > LIMIT:
            raise InputError(f"a BPE can have at most {LIMIT:,} ids and as many merges")
        ids = self._merge_ids = pairs.find_ids(vocab.tokens)
        if self.join is not operator.add:
            ids[2] = [vocab.ids.get(self.join(*pair), -1) for pair in pairs]
        if (ids < 0).any():
            rank, part = np.argwhere(ids.T < 0)[0]
            token = (*pairs[rank], self.join(*pairs[rank]))[part]
            raise InputError(f"a merge needs the token {token!r}, which is not in the vocabulary")

    @property
    def merges(self) -> list[tuple[str, str]]:
        """The pairs that are joined, in order of priority."""
        return list(self._merges)

    @property
    def merge_ids(self) -> np.ndarray:
        """Three rows: each merge's left id, right id and result."""
        return self._merge_ids

    @property
    def ignores_merges(self) -> bool:
        return self._ignore_merges

    @property
    def unknown_policy(self) -> dict[str, Any]:
        return {"unk_id": self.vocab.unk_id, **self._unknowns}

    @derived
    def _merges(self) -> tuple[tuple[str, str], ...]:
        # Plain strings, even if the vocabulary was given a subclass such as NumPy's.
        tokens: Any = [token and str.__str__(token) for token in self.vocab.tokens]
        return tuple((tokens[left], tokens[right]) for left, right, _ in self._merge_ids.T.tolist())

    @derived
    def _lineage(self) -> Lineage:
        return Lineage(self._merge_ids.T.tolist())

    def model_settings(self) -> dict[str, Any]:
        return {"ignore_merges": self._ignore_merges, **self._unknowns, "merges": self._merges}

    def lineage(self) -> Lineage:
        return self._lineage

    def steps(self, word: str, ids: list[int]) -> Iterator[Step]:
        spell = self.vocab.to_tokens
        if len(ids) == 1 and (self._ignore_merges or ids[0] in self.vocab.slots):
            yield Step("lookup", spell(ids[0]), tuple(spell(ids)))
            return
        symbols = [symbol for id in ids for symbol in self._lineage.split(id)]
        before = spell(symbols)
        yield Step("start", "", tuple(before))
        for rank, place, merged in self._lineage.replay(symbols):
            after, pair = spell(merged), (before[place], before[place + 1])
            yield Step("merge", after[place], tuple(after), pair, rank + 1)
            before = after

    def renumbered(self, new_ids: np.ndarray, **shared: Any) -> Self:
        ranks = np.flatnonzero((new_ids[self._merge_ids] >= 0).all(axis=0))
        return self.replace(merges=list(map(self._merges.__getitem__, ranks.tolist())), **shared)

    def with_merges(self, vocab: Vocab, merges: list[tuple[str, str]]) -> Self:
        # A pair that was listed again would lose its old rank.
        known = set(self._merges)
        new = [pair for pair in dict.fromkeys(merges) if pair not in known]
        return self.replace(vocab=vocab, merges=[*self._merges, *new])


def as_pairs(merges: Iterable[Sequence[str]]) -> MergeList:
    if isinstance(merges, MergeList):
        return merges
    listed = list(merges)
    pairs = MergeList(listed, False)
    if len(pairs) < len(listed):
        if isinstance(refused := listed[len(pairs)], tuple | list):
            check_texts("a merge", [token for token in refused if isinstance(token, str)])
        raise TypeError("merges must be a list of pairs of tokens, such as [('a', 'b')]")
    return pairs
