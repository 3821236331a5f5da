"""A change of basis in which common words have fewer rows. Training computes the same in it.

`peopl` and `eople` occur in nearly the same words. Kept as their mean and their difference, they
are one row to a word that has both, and two to the rare word that has only one. Means pair again.

A row stands for `mass` subwords. A word that has `amount` of it reads `mass * amount` of it, and
gives it `amount` of its change. Masses `m` and `n` become `m + n` and `m * n / (m + n)`, and a
word's amounts, like the values, become their mean and their difference.
"""

from typing import NamedTuple

import numpy as np

from subword.vectors.table import blocks, row_blocks
from subword.vectors.training.subword_table import SubwordTable

_ROUNDS = 3
#: Pairs are chosen by so many of the commonest words, and are applied to so many words at a time.
_WORDS = 1 << 13
#: A pair must spare an epoch so many visits to rows, and so many for each of its steps.
_LEAST_SAVING, _LEAST_SAVING_A_STEP = 16, 1e-5


class _Uses(NamedTuple):
    """How much of which row each word has, sorted by word."""

    words: np.ndarray
    rows: np.ndarray
    amounts: np.ndarray


class _Round(NamedTuple):
    """The means take the place of `firsts`, and the differences that of `seconds`."""

    firsts: np.ndarray
    seconds: np.ndarray
    #: The second row's part of each pair's mass.
    parts: np.ndarray
    #: By row, the number of its pair, or -1.
    pair_of: np.ndarray


class PairedTable:
    """Word `w` is the sum of `weights[i] * matrix[rows[i]]`, from `offsets[w]` to `offsets[w + 1]`,
    and each of those rows gets `gains[i]` of its change.

    >>> from subword import Ragged
    >>> from subword.vectors.training.subword_table import build_table
    >>> table = build_table(Ragged.from_lists([[0, 1], [0], [1]]), "sum")
    >>> paired = PairedTable(table, visits=np.array([900, 1, 1]))
    >>> paired.rows.tolist(), paired.weights.tolist()
    ([0, 0, 1, 0, 1], [2.0, 1.0, 0.5, 1.0, -0.5])
    """

    def __init__(self, table: SubwordTable, visits: np.ndarray) -> None:
        """`visits` says how often an epoch trains each word."""
        masses = np.bincount(table.row_index, minlength=table.num_rows).astype(float)
        rounds = []
        uses = _uses_of(table, np.sort(np.argsort(-visits, kind="stable")[:_WORDS]))
        for _ in range(_ROUNDS):
            firsts, seconds = _best_pairs(uses, visits, table.num_rows)
            masses[firsts] += masses[seconds]
            pair_of = np.full(table.num_rows, -1, np.int32)
            pair_of[firsts] = pair_of[seconds] = np.arange(len(firsts))
            rounds.append(_Round(firsts, seconds, masses[seconds] / masses[firsts], pair_of))
            masses[seconds] *= 1 - rounds[-1].parts
            uses = _after(rounds[-1], uses)

        self._rounds = [(a, b, parts.astype(np.float32)) for a, b, parts, _ in rounds]
        columns = []
        for block in blocks(len(visits), _WORDS):
            uses = _uses_of(table, np.arange(block.start, block.stop))
            for round in rounds:
                uses = _after(round, uses)
            words, rows, amounts = uses
            starts = np.searchsorted(words, np.arange(block.start, block.stop + 1))
            weights = (masses[rows] * amounts / table.shares[words]).astype(np.float32)
            gains = (amounts * table.gains[words]).astype(np.float32)
            columns.append((np.diff(starts), rows.astype(np.int32), weights, gains))
        lengths, self.rows, self.weights, self.gains = map(
            np.concatenate, zip(*columns, strict=True)
        )
        self.offsets, self.shares = np.cumsum(np.append(0, lengths)), table.shares

    def pair(self, matrix: np.ndarray) -> None:
        """Change the basis of a matrix, in place."""
        for firsts, seconds, parts in self._rounds:
            for block in row_blocks(len(parts), matrix.shape[1]):
                differences = matrix[firsts[block]] - matrix[seconds[block]]
                matrix[firsts[block]] -= parts[block, None] * differences
                matrix[seconds[block]] = differences

    # Training may have diverged, which its driver reports.
    @np.errstate(over="ignore", invalid="ignore")
    def unpair(self, matrix: np.ndarray) -> None:
        for firsts, seconds, parts in reversed(self._rounds):
            for block in row_blocks(len(parts), matrix.shape[1]):
                differences = matrix[seconds[block]]
                matrix[firsts[block]] += parts[block, None] * differences
                matrix[seconds[block]] = matrix[firsts[block]] - differences


def _uses_of(table: SubwordTable, words: np.ndarray) -> _Uses:
    starts = table.offsets[words]
    lengths = table.offsets[words + 1] - starts
    entries = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    return _Uses(
        np.repeat(words.astype(np.int64), lengths), table.rows[entries], np.ones(len(entries))
    )


def _best_pairs(uses: _Uses, visits: np.ndarray, num_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs with no row in common, the greatest saving first.

    Rows that go together have about the same traffic, so only neighbours in that order are tried.
    """
    traffic = np.bincount(uses.rows, visits[uses.words], num_rows)
    whole = uses.amounts == 1
    words, rows = uses.words[whole], uses.rows[whole].astype(np.int64)
    order = np.lexsort((traffic[rows], words))
    words, rows = words[order], rows[order]
    follows = np.flatnonzero((words[1:] == words[:-1]) & (rows[1:] != rows[:-1]))
    pairs, which = np.unique(rows[follows] * num_rows + rows[follows + 1], return_inverse=True)
    firsts, seconds = np.divmod(pairs, num_rows)
    # A word with both is spared a row, and a word with only one has a row more.
    both = np.bincount(which, visits[words[follows]], len(pairs))
    savings = 3 * both - traffic[firsts] - traffic[seconds]
    enough = savings >= max(_LEAST_SAVING, _LEAST_SAVING_A_STEP * visits.sum())
    taken: set[int] = set()
    chosen = []
    for pair in np.argsort(-savings, kind="stable")[: enough.sum()].tolist():
        if taken.isdisjoint(members := divmod(int(pairs[pair]), num_rows)):
            taken.update(members)
            chosen.append(pair)
    return firsts[chosen], seconds[chosen]


def _after(round: _Round, uses: _Uses) -> _Uses:
    is_paired = round.pair_of[uses.rows] >= 0
    words, rows, amounts = (column[is_paired] for column in uses)
    size, pairs = max(len(round.parts), 1), round.pair_of[rows]
    keys, which = np.unique(words * size + pairs, return_inverse=True)
    is_first = round.firsts[pairs] == rows
    words, pairs = np.divmod(keys, size)
    of_firsts = np.bincount(which, amounts * is_first, len(keys))
    differences = of_firsts - np.bincount(which, amounts * ~is_first, len(keys))
    means = _Uses(words, round.firsts[pairs], of_firsts - round.parts[pairs] * differences)
    unequal = (column[differences != 0] for column in (words, round.seconds[pairs], differences))
    others = (column[~is_paired] for column in uses)
    joined = [np.concatenate(column) for column in zip(others, means, unequal, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return _Uses(*(column[order] for column in joined))
