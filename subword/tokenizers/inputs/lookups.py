"""Where each token of a model's input came from: its text, its word and its characters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from subword._util.cached import cached_property
from subword.text.template import Part

TEXTS = {"A": 0, "B": 1}


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Layout:
    """A row is a run of tokens for each part of the template, and then its padding."""

    parts: Sequence[Part]
    #: By row and part: where a text's run starts in the three arrays below, and its length.
    starts: np.ndarray
    lengths: np.ndarray
    ids: np.ndarray
    spans: np.ndarray
    words: np.ndarray
    #: By row, how many tokens pad it.
    padding: np.ndarray
    pads_left: bool
    pad_id: int
    #: The tokens, by id.
    names: Sequence[Any] | Mapping[int, Any]

    def with_own_names(self) -> Layout:
        """Without the rest of the vocabulary."""
        inserted = [item for item, _ in self.parts if not isinstance(item, str)]
        used = [*np.flatnonzero(np.bincount(self.ids)).tolist(), *inserted, self.pad_id]
        return replace(self, names={id: self.names[id] for id in used})


class Row:
    """One row, with the names that an `Encoding` has in transformers."""

    def __init__(self, layout: Layout, row: int) -> None:
        self._layout, self._padding = layout, int(layout.padding[row])
        starts, lengths = layout.starts[row].tolist(), layout.lengths[row].tolist()
        self._runs = list(zip(layout.parts, starts, lengths, strict=True))

    def __len__(self) -> int:
        return self._padding + sum(length for _, _, length in self._runs)

    @property
    def n_sequences(self) -> int:
        return sum(item in TEXTS for item, _ in self._layout.parts)

    @property
    def ids(self) -> list[int]:
        ids = self._layout.ids
        return self._column(lambda part: part[0], self._layout.pad_id, lambda at: ids[at].tolist())

    @property
    def tokens(self) -> list[str]:
        return [self._layout.names[id] for id in self.ids]

    @property
    def offsets(self) -> list[tuple[int, int]]:
        spans = self._layout.spans
        return self._column(lambda _: (0, 0), (0, 0), lambda at: map(tuple, spans[at].tolist()))

    @property
    def word_ids(self) -> list[int | None]:
        return self._column(lambda _: None, None, lambda at: self._layout.words[at].tolist())

    @property
    def sequence_ids(self) -> list[int | None]:
        return self._column(lambda part: TEXTS.get(part[0]), None)

    @property
    def type_ids(self) -> list[int]:
        return self._column(lambda part: part[1], 0)

    @property
    def attention_mask(self) -> list[int]:
        return self._column(lambda _: 1, 0)

    @property
    def special_tokens_mask(self) -> list[int]:
        return self._column(lambda part: int(part[0] not in TEXTS), 1)

    def token_to_sequence(self, token_index: int) -> int | None:
        return self.sequence_ids[token_index] if token_index < len(self) else None

    def token_to_word(self, token_index: int) -> int | None:
        return self.word_ids[token_index] if token_index < len(self) else None

    def token_to_chars(self, token_index: int) -> Span | None:
        if (sequence := self.token_to_sequence(token_index)) is None:
            return None
        first, run = self._run_of(sequence)
        return Span(*self._layout.spans[run][token_index % len(self) - first].tolist())

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        first, run = self._run_of(sequence_index)
        starts, ends = self._layout.spans[run].T
        found = np.flatnonzero((starts <= char_pos) & (char_pos < ends))
        return first + int(found[0]) if found.size else None

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos, sequence_index)
        return None if token is None else self.token_to_word(token)

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> Span | None:
        first, run = self._run_of(sequence_index)
        found = (first + np.flatnonzero(self._layout.words[run] == word_index)).tolist()
        return Span(found[0], found[-1] + 1) if found else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Span | None:
        run = self._run_of(sequence_index)[1]
        spans = self._layout.spans[run][self._layout.words[run] == word_index].tolist()
        return Span(spans[0][0], spans[-1][1]) if spans else None

    def _run_of(self, sequence_index: int) -> tuple[int, slice]:
        """Where a text's tokens begin in the row, and where they are in the layout."""
        first = self._padding * self._layout.pads_left
        for (item, _), start, length in self._runs:
            if TEXTS.get(str(item)) == sequence_index:
                return first, slice(start, start + length)
            first += length
        return first, slice(0)

    def _column(
        self,
        of_part: Callable[[Any], Any],
        of_padding: Any,
        of_text: Callable[[slice], Any] | None = None,
    ) -> list[Any]:
        values: list[Any] = []
        for part, start, length in self._runs:
            if of_text and part[0] in TEXTS:
                values += of_text(slice(start, start + length))
            else:
                values += [of_part(part)] * length
        padding = [of_padding] * self._padding
        return padding + values if self._layout.pads_left else values + padding


class RowList(Sequence[Row]):
    """Few callers look anything up, so the layout is found on demand."""

    def __init__(
        self, count: int, longest: int, texts: int, find_layout: Callable[[], Layout]
    ) -> None:
        """`longest` is a row's length, and `texts` is 2 for pairs."""
        self._count, self._find_layout = count, find_layout
        self.longest, self.texts = longest, texts

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[row] for row in range(self._count)[index]]
        if not -self._count <= index < self._count:
            raise IndexError(f"row {index} is out of range: there are {self._count:,} rows")
        return Row(self.layout, index)

    def __reduce__(self) -> tuple[Any, ...]:
        # A batch that leaves a DataLoader's worker must not take the whole tokenizer along.
        layout = partial(replace, self.layout.with_own_names())
        return RowList, (self._count, self.longest, self.texts, layout)

    @cached_property
    def layout(self) -> Layout:
        return self._find_layout()
