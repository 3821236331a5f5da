"""What calling a tokenizer returns."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from subword._util.cached import cached_property
from subword._util.display import glimpse
from subword.errors import InputError
from subword.ragged import Ragged


class ModelInputs(dict[str, Any]):
    """A dict for `model(**batch)`. Its keys are attributes too.

    >>> from subword import WordPiece
    >>> batch = WordPiece.from_tokens(["[UNK]", "[CLS]", "[SEP]", "love", "##ly"])(["lovely day"])
    >>> batch.input_ids, batch.word_ids(0)
    ([[1, 3, 4, 0, 2]], [None, 0, 0, 1, None])
    """

    #: Gives each token's word and text. Few callers want them, so they are found on demand.
    _find_origins: Callable[[], tuple[Ragged, Ragged]] | None = None

    def knowing(self, find_origins: Callable[[], tuple[Ragged, Ragged]]) -> Self:
        self._find_origins = find_origins
        return self

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row, its word's number in its text; None for [CLS], padding etc."""
        return with_none(self._origins[0][batch_index].tolist())

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row, 0 for the first text, 1 for the second, and otherwise None."""
        return with_none(self._origins[1][batch_index].tolist())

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

    def __getstate__(self) -> dict[str, Any]:
        # A batch that leaves a DataLoader's worker must not take the whole tokenizer along.
        return {"_find_origins": self._find_origins and partial(tuple, self._origins)}

    @cached_property
    def _origins(self) -> tuple[Ragged, Ragged]:
        if self._find_origins is None:
            raise InputError("these inputs were not made by a tokenizer, so they know no words")
        return self._find_origins()


def with_none(numbers: list[int]) -> list[int | None]:
    return [None if number < 0 else number for number in numbers]
