"""What calling a tokenizer returns."""

from typing import Any, Self

from subword._util.display import glimpse
from subword.errors import InputError
from subword.tokenizers.inputs.lookups import Row, RowList, Span


class ModelInputs(dict[str, Any]):
    """A dict for `model(**batch)`. Its keys are attributes too.

    >>> from subword import WordPiece
    >>> batch = WordPiece.from_tokens(["[UNK]", "[CLS]", "[SEP]", "love", "##ly"])(["lovely day"])
    >>> batch.input_ids, batch.word_ids(0)
    ([[1, 3, 4, 0, 2]], [None, 0, 0, 1, None])
    >>> batch.char_to_token(0, 5), batch.token_to_chars(0, 2), batch.word_to_tokens(0, 0)
    (2, Span(start=4, end=6), Span(start=1, end=3))

    As in transformers, a lookup takes a row and then an index, or an index alone for the first
    row. `sequence_index=1` means the second text of a pair.
    """

    _rows: RowList | None = None

    def knowing(self, rows: RowList) -> Self:
        self._rows = rows
        return self

    def tokens(self, batch_index: int = 0) -> list[str]:
        """The tokens of a row, with [CLS], padding etc."""
        return self._row(batch_index).tokens

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row, its word's number in its text; None for [CLS], padding etc."""
        return self._row(batch_index).word_ids

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row, 0 for the first text, 1 for the second, and otherwise None."""
        return self._row(batch_index).sequence_ids

    def char_to_token(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        """The first token that covers a character; None if it is in no token of the row."""
        row, char = self._row_and_index(batch_or_char_index, char_index)
        return row.char_to_token(char, sequence_index)

    def char_to_word(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        """The word of that token."""
        row, char = self._row_and_index(batch_or_char_index, char_index)
        return row.char_to_word(char, sequence_index)

    def token_to_chars(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> Span | None:
        """A token's `start` and `end` in its text; None for [CLS], padding etc."""
        row, token = self._row_and_index(batch_or_token_index, token_index)
        return row.token_to_chars(token)

    def token_to_word(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> int | None:
        """A token's entry in `word_ids`."""
        row, token = self._row_and_index(batch_or_token_index, token_index)
        return row.token_to_word(token)

    def word_to_tokens(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> Span | None:
        """The `start` and `end` of a word's tokens in the row; None if it has none there."""
        row, word = self._row_and_index(batch_or_word_index, word_index)
        return row.word_to_tokens(word, sequence_index)

    def word_to_chars(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> Span | None:
        """The `start` and `end` of those tokens in their text."""
        row, word = self._row_and_index(batch_or_word_index, word_index)
        return row.word_to_chars(word, sequence_index)

    def to(self, device: Any) -> Self:
        """Move the PyTorch tensors to a device, in place."""
        self.update({key: value.to(device) for key, value in self.items() if hasattr(value, "to")})
        return self

    def __repr__(self) -> str:
        def show(value: Any) -> str:
            if not isinstance(value, list):
                return repr(value)
            is_table = bool(value) and isinstance(value[0], list)
            return glimpse(value, 3 if is_table else 16, show)

        return "{" + ", ".join(f"{key!r}: {show(value)}" for key, value in self.items()) + "}"

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"these inputs have no {name!r}, only {list(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        (vars(self) if name.startswith("_") else self)[name] = value

    def _row(self, batch_index: int) -> Row:
        if self._rows is None:
            raise InputError("these inputs were not made by a tokenizer, so they know no words")
        return self._rows[batch_index]

    def _row_and_index(self, first: int, second: int | None) -> tuple[Row, int]:
        return (self._row(0), first) if second is None else (self._row(first), second)
