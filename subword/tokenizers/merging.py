"""What the two BPEs share once they are trained: a list of merges."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from subword._checks import check_bool, check_texts
from subword._kernels.merge_lists import MergeList
from subword._kernels.merge_ranks import LIMIT
from subword.errors import InputError
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.state import derived
from subword.vocab import Vocab


class MergingTokenizer(Tokenizer):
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
        self._fuse_unknown = check_bool("fuse_unknown", fuse_unknown)
        self._drop_unknown = check_bool("drop_unknown", drop_unknown)
        if max(self.num_ids, len(pairs)) > LIMIT:
            raise InputError(f"a BPE can have at most {LIMIT:,} ids and as many merges")
        self._merge_ids = self._find_merge_ids(pairs)

    @property
    def merges(self) -> list[tuple[str, str]]:
        """The pairs that are joined, in order of priority."""
        return list(self._merges)

    @derived
    def _merges(self) -> tuple[tuple[str, str], ...]:
        # Plain strings, even if the vocabulary was given a subclass such as NumPy's.
        tokens: Any = [token and str.__str__(token) for token in self._vocab._tokens]
        return tuple((tokens[left], tokens[right]) for left, right, _ in self._merge_ids.T.tolist())

    @property
    def _join(self) -> Callable[[str, str], str]:
        return operator.add

    def _find_merge_ids(self, pairs: MergeList) -> np.ndarray:
        ids = pairs.find_ids(self._vocab._tokens)
        if self._join is not operator.add:
            ids[2] = [self._vocab._ids.get(self._join(*pair), -1) for pair in pairs]
        if (ids < 0).any():
            rank, part = np.argwhere(ids.T < 0)[0]
            token = (*pairs[rank], self._join(*pairs[rank]))[part]
            raise InputError(f"a merge needs the token {token!r}, which is not in the vocabulary")
        return ids

    def _unknown_policy(self) -> dict[str, Any]:
        return {
            "unk_id": self._vocab.unk_id,
            "fuse_unknown": self._fuse_unknown,
            "drop_unknown": self._drop_unknown,
        }

    def _model_settings(self) -> dict[str, Any]:
        return {
            "ignore_merges": self._ignore_merges,
            "fuse_unknown": self._fuse_unknown,
            "drop_unknown": self._drop_unknown,
            "merges": self._merges,
        }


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
