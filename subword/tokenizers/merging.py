"""What the two BPEs share once they are trained: a list of merges."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from subword._checks import check_bool
from subword._kernels.merge_lists import find_merge_ids, pair_up
from subword._kernels.merge_ranks import LIMIT
from subword.errors import InputError
from subword.tokenizers.base import Tokenizer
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
        self._merges = as_pairs(merges)
        self._ignore_merges = check_bool("ignore_merges", ignore_merges)
        self._fuse_unknown = check_bool("fuse_unknown", fuse_unknown)
        self._drop_unknown = check_bool("drop_unknown", drop_unknown)
        if max(self.num_ids, len(self._merges)) > LIMIT:
            raise InputError(f"a BPE can have at most {LIMIT:,} ids and as many merges")
        self._merge_ids = self._find_merge_ids()

    @property
    def merges(self) -> list[tuple[str, str]]:
        """The pairs that are joined, in order of priority."""
        return list(self._merges)

    @property
    def _join(self) -> Callable[[str, str], str]:
        return operator.add

    def _find_merge_ids(self) -> np.ndarray:
        try:
            return find_merge_ids(self._merges, self._vocab._ids, self._join)
        except KeyError as error:
            raise InputError(
                f"a merge needs the token {error}, which is not in the vocabulary"
            ) from None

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


def as_pairs(merges: Iterable[Sequence[str]]) -> tuple[tuple[str, str], ...]:
    listed = list(merges)
    pairs = pair_up(listed, False)
    if len(pairs) < len(listed):
        raise TypeError("merges must be a list of pairs of tokens, such as [('a', 'b')]")
    return tuple(pairs)
