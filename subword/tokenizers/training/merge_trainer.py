"""The one merge trainer, under BPE, ByteBPE, WordPiece and phrases.

The kernels know only symbol ids. They call back to have a pair spelled, and to ask if it may merge.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from subword._kernels.merge_training.merge_words import Words
from subword._kernels.merge_training.trainer import MergeTrainer
from subword._util.checks import MAX_INT32, check_choice, check_int
from subword._util.progress import Progress, stage
from subword.errors import InputError
from subword.ragged import Ragged

TIE_BREAKS = ("first-seen", "lowest-id")
SCORES = ("frequency", "likelihood")

MAX_COUNT = 2**63 - 1
RIVALS_SHOWN = 3
#: `MergeStep.words` is filled in for a corpus of at most this many distinct words.
MAX_WORDS_SHOWN = 50
#: In `MergeStep.words`, a character that was left out of the alphabet.
OUTSIDE_ALPHABET = "\N{REPLACEMENT CHARACTER}"
MERGES_PER_REPORT = 256
#: In natural text, the last merge's count is seldom below symbols / merges / this.
LAST_COUNT_DIVISOR = 64
#: A thread that scans for pairs has a table of its own, which is large where the symbols are many.
#: So it must have this many to scan for each that there is.
_SCANNED_A_TOKEN = 64


@dataclass(frozen=True)
class MergeStep:
    """One merge, as `on_merge` sees it.

    `number` counts from 1. `rivals` are the next best pairs with their counts, best first. `words`
    are the distinct words after this merge with their counts, or None if there are over 50.
    """

    number: int
    pair: tuple[str, str]
    token: str
    count: int
    rivals: tuple[tuple[tuple[str, str], int], ...]
    words: tuple[tuple[tuple[str, ...], int], ...] | None


def learn_merges(
    words: Ragged,
    counts: np.ndarray,
    tokens: list[str],
    *,
    join: Callable[[str, str], str],
    is_reserved: Callable[[str], bool],
    max_merges: int | None,
    max_tokens: int | None,
    min_frequency: int = 2,
    tie_break: str = "first-seen",
    score: str = "frequency",
    accepts: Callable[[int, int, int], bool] | None = None,
    on_merge: Callable[[MergeStep], object] | None = None,
    threads: int = 1,
    progress: Progress = False,
) -> np.ndarray:
    """Merge the best pair until a limit is reached, or no pair occurs `min_frequency` times.

    `words` are rows of ids in first-seen order; -1 pairs with nothing. `tokens` spells the ids and
    grows in place. A merge whose spelling is already there takes that id, and one whose spelling
    is reserved is skipped. So is one whose left id, right id and count `accepts` refuses.

    The result has a row for each merge: its left, right and new id, and how often it occurred.

    >>> tokens = ["a", "b"]
    >>> learn_merges(Ragged.from_lists([[0, 1, 1]]), np.array([5]), tokens, join=str.__add__,
    ...              is_reserved="bb".__eq__, max_merges=1, max_tokens=None).tolist()
    [[0, 1, 2, 5]]
    >>> tokens
    ['a', 'b', 'ab']
    """
    min_frequency = max(1, check_int("min_frequency", min_frequency, maximum=MAX_COUNT))
    check_choice("tie_break", tie_break, TIE_BREAKS)
    check_choice("score", score, SCORES)
    if on_merge is not None and not callable(on_merge):
        raise TypeError(f"on_merge must be a function, not {type(on_merge).__name__}")
    counts = np.ascontiguousarray(counts, np.int64)
    total = _check_words(words, counts, len(tokens))

    # Every merge removes a symbol from the words, which bounds a run that has no limit.
    max_merges = len(words.values) if max_merges is None else min(max_merges, len(words.values))
    most_tokens = len(tokens) + max_merges
    max_tokens = most_tokens if max_tokens is None else min(max_tokens, most_tokens)
    expected = max_tokens - len(tokens)
    if expected <= 0:
        return np.empty((0, 4), np.int64)

    with stage(progress, "Learning merges", expected) as report:
        symbols = np.ascontiguousarray(words.values, np.int32)
        segmented = Words(symbols, words.offsets, counts, max_tokens)
        trainer = MergeTrainer(
            segmented,
            floor=total // expected // LAST_COUNT_DIVISOR,
            min_frequency=min_frequency,
            first_seen=tie_break == "first-seen",
            likelihood=score == "likelihood",
            threads=max(1, min(threads, len(symbols) // (_SCANNED_A_TOKEN * len(tokens) + 1))),
        )

        def watch(number: int, last: tuple[int, int, int, int], beaten: Any) -> None:
            if on_merge is not None:
                left, right, result, count = last
                rivals = tuple(((tokens[a], tokens[b]), n) for a, b, n in beaten)
                pair, shown = (tokens[left], tokens[right]), _spell(segmented, counts, tokens)
                on_merge(MergeStep(number, pair, tokens[result], count, rivals, shown))
            if number % MERGES_PER_REPORT == 0:
                report(min(number, expected))

        merges = trainer.learn(
            tokens,
            max_merges,
            max_tokens,
            join=join,
            is_reserved=is_reserved,
            accepts=accepts,
            rivals=0 if on_merge is None else RIVALS_SHOWN,
            watch=watch,
            watch_every=MERGES_PER_REPORT if on_merge is None else 1,
        )
        report(min(len(merges), expected))
    return merges


def _check_words(words: Ragged, counts: np.ndarray, num_tokens: int) -> int:
    """Refuse what the kernels can't hold. Returns about how many symbols the corpus has."""
    if counts.shape != (len(words),) or counts.min(initial=0) < 0:
        raise InputError("each word needs one count, of 0 or more")
    if words.values.min(initial=0) < -1 or words.values.max(initial=-1) >= num_tokens:
        raise InputError(f"a word holds a symbol that is not one of the {num_tokens:,} tokens")
    if len(words.values) + len(words) + num_tokens >= MAX_INT32 - 2:
        raise InputError(
            f"the distinct words have {len(words.values):,} symbols, and training can hold about "
            "2 billion; train on a sample of the corpus"
        )
    total = int(np.einsum("i,i", words.lengths, counts, dtype=np.float64))
    if total >= MAX_COUNT * 0.999:
        raise InputError("the counts add up to more than 64 bits can hold; scale them down")
    return total


def _spell(
    segmented: Words, counts: np.ndarray, tokens: list[str]
) -> tuple[tuple[tuple[str, ...], int], ...] | None:
    if len(counts) > MAX_WORDS_SHOWN:
        return None
    return tuple(
        (tuple(tokens[s] if s >= 0 else OUTSIDE_ALPHABET for s in segmented.segmentation(word)), n)
        for word, n in enumerate(counts.tolist())
        if n
    )
