"""Short passages around each new token: from a corpus, or made up from the sample text.

A passage is a list of codes. An old token's code is its old id, and new token number n has ~n.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise

import numpy as np

from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer

#: How many tokens a passage has on either side of its new token.
REACH = 4
#: A line is cut into stretches of this many tokens, of which a tenth is held out.
STRETCH = 32
#: How many passages are kept for each token to fit on and to measure on, and how many stretches.
_FITTED, _HELD_OUT, _STRETCHES = 32, 8, 192
_NO_CODE = np.iinfo(np.int32).max


@dataclass(frozen=True)
class NewToken:
    #: The old ids of its text.
    pieces: list[int]
    #: False if the old tokenizer could not spell it, so that the pieces teach nothing.
    has_teacher: bool
    #: It can begin a text, but holds no space: in a byte-level model, `word` beside ` word`.
    is_bare: bool
    #: If a space before it is a token of its own: the old ids of the two together.
    with_space: list[int] | None


@dataclass(frozen=True)
class Passage:
    codes: list[int]
    #: The place of the token that the passage is for.
    focus: int
    #: Whether someone wrote it so. Only then does it tell which token comes where.
    is_real: bool


def is_held_out(stretches: np.ndarray) -> np.ndarray:
    """By their numbers. The golden ratio keeps step with no period that a text may have."""
    return stretches * (5**0.5 - 1) / 2 % 1 < 0.1


class Examples:
    """An even sample of the places where a corpus has each new token, and of its stretches."""

    def __init__(self, chunks: Iterable[Ragged], codes: np.ndarray, count: int) -> None:
        """`codes` has the code of each id in the chunks, and `count` tokens are new."""
        self.counts, self.total = np.zeros(count, np.int64), 0
        self._codes, self._draw, self._numbered = codes, np.random.default_rng(0), 0
        # Each token has a group to fit on, and in the second half, one to measure on.
        self._quotas, self._worst = np.repeat([_FITTED, _HELD_OUT], count), np.ones(2 * count)
        self._groups, self._keys = np.zeros(0, np.int64), np.zeros(0)
        self._windows = np.zeros((0, 2 * REACH + 1), np.int32)
        self._stretches: list[tuple[float, list[int]]] = []
        for chunk in chunks:
            if len(chunk.values):
                self._take(chunk)

    def around(self, number: int, *, held_out: bool = False) -> list[Passage]:
        group = number + held_out * len(self.counts)
        start, end = np.searchsorted(self._groups, [group, group + 1])
        return [
            Passage(row[row != _NO_CODE].tolist(), int((row[:REACH] != _NO_CODE).sum()), True)
            for row in self._windows[start:end]
        ]

    def stretches(self) -> list[Passage]:
        return [Passage(codes, 0, True) for _, codes in self._stretches]

    def _take(self, chunk: Ragged) -> None:
        """Each place and each stretch draws a key, and those with the lowest keys stay."""
        codes, count = self._codes[chunk.values], len(self.counts)
        in_line = np.arange(len(codes)) - np.repeat(chunk.offsets[:-1], np.diff(chunk.offsets))
        is_start = in_line % STRETCH == 0
        stretch = self._numbered + np.cumsum(is_start)
        self._numbered, held = int(stretch[-1]), is_held_out(stretch)
        places = np.flatnonzero(codes < 0)
        self.counts += np.bincount(~codes[places], minlength=count)
        self.total += len(codes)

        starts = np.flatnonzero(is_start)
        spans = np.column_stack([starts, np.append(starts[1:], len(codes))])[~held[starts]]
        keys = self._draw.random(len(spans))
        drawn = [(keys[n], codes[slice(*spans[n])].tolist()) for n in keys.argsort()[:_STRETCHES]]
        self._stretches = sorted(self._stretches + drawn)[:_STRETCHES]

        groups, keys = ~codes[places] + held[places] * count, self._draw.random(len(places))
        hopeful = keys < self._worst[groups]
        near = places[hopeful, None] + np.arange(-REACH, REACH + 1)
        inside = near.clip(0, len(codes) - 1)
        whole = (near == inside) & (stretch[inside] == stretch[inside[:, REACH, None]])
        self._keep(groups[hopeful], keys[hopeful], np.where(whole, codes[inside], _NO_CODE))

    def _keep(self, groups: np.ndarray, keys: np.ndarray, windows: np.ndarray) -> None:
        groups, keys = np.append(self._groups, groups), np.append(self._keys, keys)
        order = np.lexsort((keys, groups))
        rank = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
        quotas = self._quotas[groups[order]]
        last, kept = order[rank == quotas - 1], order[rank < quotas]
        self._worst[groups[last]] = keys[last]
        self._groups, self._keys = groups[kept], keys[kept]
        self._windows = np.concatenate([self._windows, windows])[kept]


class SampleText:
    """Puts a new token at a random place in everyday English."""

    def __init__(self, old: Tokenizer, tokens: Sequence[NewToken], *, held_out: bool) -> None:
        names = ("orchard.txt", "clinic.txt")
        text = "".join((files("subword.data") / name).read_text(encoding="utf-8") for name in names)
        lines = [line for n, line in enumerate(text.splitlines()) if (n % 6 == 0) == held_out]
        self._words, self._old, self._tokens = " ".join(lines).split(), old, tokens
        self._draw = random.Random(held_out)

    def around(self, number: int) -> Passage:
        token, place = self._tokens[number], self._draw.randrange(REACH, len(self._words) - REACH)
        left = " " + " ".join(self._words[place - REACH : place])
        if token.is_bare:
            leads = ["", f"{left}.\n", f'{left} "', f"{left} ("]
            left = self._draw.choice(leads + [f"{left} "] * (8 if token.with_space else 0))
        before = self._old.encode(left)[-REACH:]
        after = self._old.encode(" " + " ".join(self._words[place + 1 : place + REACH]))[:REACH]
        return Passage([*before, ~number, *after], len(before), False)

    def stretches(self) -> list[Passage]:
        ids = self._old.encode(" ".join(self._words))
        starts = range(0, len(ids) + STRETCH, STRETCH)
        return [Passage(ids[start:end], 0, True) for start, end in pairwise(starts)]


def plan_rounds(
    tokens: Sequence[NewToken], examples: Examples, sample: SampleText, rounds: int
) -> list[Passage]:
    """Passages in which each new token is seen `rounds` times, evenly from first to last.

    Where new tokens are dense, one passage serves several, so the rare ones go first.
    """
    draw, seen, plan = random.Random(0), [0] * len(tokens), []
    waiting = [examples.around(number) * 2 for number in range(len(tokens))]
    for round in range(rounds):
        passages = []
        for number in examples.counts.argsort(kind="stable").tolist():
            if seen[number] > round or not (waiting[number] or tokens[number].has_teacher):
                continue
            passages.append(waiting[number].pop() if waiting[number] else sample.around(number))
            # A token at the edge has too little text beside it to count.
            for code in {~number, *passages[-1].codes[1:-1]}:
                if code < 0:
                    seen[~code] += 1
        draw.shuffle(passages)
        plan += passages
    return plan
