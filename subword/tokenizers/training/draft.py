"""What BPE, ByteBPE and WordPiece share in training: the first ids, and the merges after them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from subword._kernels.merge_training import alphabet as kernel
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts
from subword.errors import InputError, SettingError, warn
from subword.ragged import Ragged
from subword.tokenizers.training.merge_trainer import learn_merges
from subword.tokenizers.training.options import CharacterMergeOptions, MergeOptions
from subword.vocab import Vocab, is_slot_name, slot_name

DEFAULT_MERGES = 8000
CODE_POINTS = 0x110000


class Draft:
    """A vocabulary being built on `start`. No merge may spell a token that is `reserved`."""

    def __init__(self, options: MergeOptions, start: Vocab, reserved: Iterable[str]) -> None:
        self._options, self._start, self._reserved = options, start, frozenset(reserved)
        self.tokens: list[Any] = list(start.tokens)
        self._counts, self._ids = start.counts.tolist(), dict(start.ids)

    @classmethod
    def new(cls, options: MergeOptions, byte_tokens: Sequence[str] = ()) -> Draft:
        """It begins with the special tokens, the unused slots and the byte tokens."""
        specials = options.special_tokens
        later = [*map(slot_name, range(options.unused)), *byte_tokens]
        draft = cls(options, Vocab.with_roles(specials, specials), [*specials, *later])
        for token in later:
            draft.add(token)
        return draft

    def add(self, token: str, count: int = 0) -> int:
        """Append one of the symbols that merges start from, and return its id."""
        if token in self._ids:
            raise SettingError(
                f"{token!r} would be two different tokens; choose another special token or marker"
            )
        self._ids[token] = len(self.tokens)
        self.tokens.append(token)
        self._counts.append(int(count))
        return self._ids[token]

    def _is_reserved(self, token: str) -> bool:
        return token in self._reserved or (token[:1] == "[" and is_slot_name(token))

    def learn(
        self,
        words: Ragged,
        counts: np.ndarray,
        join: Callable[[str, str], str],
        threads: int,
        progress: Progress,
        score: str = "frequency",
        longest: int | None = None,
    ) -> list[tuple[str, str]]:
        """Merge up to the size asked for, into tokens of at most `longest` characters."""
        options, tokens = self._options, self.tokens
        if options.vocab_size is not None and options.vocab_size < len(tokens):
            raise SettingError(
                f"vocab_size {options.vocab_size} is too small: the alphabet with the special and "
                f"unused tokens needs at least {len(tokens)}"
            )
        unsized = options.vocab_size is None and options.merges is None
        limit = longest or 0

        def is_short(left: int, right: int, count: int) -> bool:
            return len(join(tokens[left], tokens[right])) <= limit

        merges = learn_merges(
            words,
            counts,
            tokens,
            join=join,
            is_reserved=self._is_reserved,
            accepts=is_short if limit else None,
            max_merges=DEFAULT_MERGES if unsized else options.merges,
            max_tokens=options.vocab_size,
            min_frequency=options.min_frequency,
            tie_break=options.tie_break,
            score=score,
            on_merge=options.on_merge,
            threads=threads,
            progress=progress,
        )
        lefts, rights, results, seen = merges.T.tolist()
        for result, count in zip(results, seen, strict=True):
            if result == len(self._counts):
                self._counts.append(count)
        if len(tokens) < (options.vocab_size or 0) or len(merges) < (options.merges or 0):
            cure = "more text" + (" or a lower min_frequency" if options.min_frequency > 1 else "")
            cure += " or a higher max_token_length" if limit else ""
            warn(
                f"the pairs ran out after {len(merges)} merges, so the vocabulary has "
                f"{len(tokens)} tokens; a larger one needs {cure}"
            )
        return [(tokens[left], tokens[right]) for left, right in zip(lefts, rights, strict=True)]

    def replay(self, merges: Iterable[Sequence[str]], join: Callable[[str, str], str]) -> None:
        """Add the tokens of merges that are given, and not learned."""
        if self._options.vocab_size is not None:
            raise SettingError("from_merges takes no vocab_size: the merges fix the size")
        for left, right in merges:
            if self._is_reserved(token := join(left, right)):
                raise InputError(f"can't merge {left!r} and {right!r}: they spell a reserved token")
            if token not in self._ids:
                self.add(token)

    def to_vocab(self) -> Vocab:
        return self._start.with_tokens(self.tokens, self._counts)


def count_characters(counts: WordCounts) -> dict[str, tuple[int, int]]:
    """By code point, how often each character begins a word, and how often it comes later."""
    table = kernel.count_characters(counts.utf8.values, counts.utf8.offsets, counts.counts)
    codes = dict.fromkeys((np.flatnonzero(table != 0) // 2).tolist())
    return {chr(code): (int(table[code, 0]), int(table[code, 1])) for code in codes}


def choose_alphabet(
    counts: WordCounts, options: CharacterMergeOptions
) -> dict[str, tuple[int, int]]:
    """As `count_characters`, with the options' `alphabet` added and the rarest over the cap cut."""
    asked = dict.fromkeys(options.alphabet or "", (0, 0))
    seen = asked | count_characters(counts)
    ranked = sorted(seen, key=lambda letter: (letter not in asked, -sum(seen[letter]), letter))
    return {letter: seen[letter] for letter in sorted(ranked[: options.max_alphabet])}


def to_symbols(
    counts: WordCounts,
    first_ids: Mapping[str, int],
    later_ids: Mapping[str, int],
    marker_id: int | None = None,
) -> Ragged:
    """Each word as the ids of its characters, -1 for one that has none, and then the marker."""
    ids = np.full((CODE_POINTS, 2), -1, np.int32)
    for column, known in enumerate((first_ids, later_ids)):
        ids[list(map(ord, known)), column] = list(known.values())
    marker = -1 if marker_id is None else marker_id
    return Ragged(*kernel.to_symbols(counts.utf8.values, counts.utf8.offsets, ids, marker))
