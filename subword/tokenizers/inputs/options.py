"""The options of calling a tokenizer, under the names that transformers has for them."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from subword._util.checks import check_choice, check_int
from subword.errors import SettingError, warn
from subword.text.template import Template
from subword.tokenizers.inputs.truncation import TRUNCATIONS

_PADDINGS = (False, True, "do_not_pad", "longest", "max_length")
_SIDES = (None, "left", "right")


class InputOptions(SimpleNamespace):
    """`Tokenizer.__call__` has their names, defaults and meanings."""

    # The adapter for transformers changes these two.
    #: Whether a model that keeps whitespace gets a space before each word that is given apart.
    spaces_words = True
    #: Whether one text gives a batch of one, even as lists.
    keeps_batch = False

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        check_choice("padding", self.padding, _PADDINGS)
        check_choice(
            "truncation", self.truncation, (None, False, True, "do_not_truncate", *TRUNCATIONS)
        )
        check_choice("padding_side", self.padding_side, _SIDES)
        check_choice("truncation_side", self.truncation_side, _SIDES)
        check_choice("return_tensors", self.return_tensors, (None, "np", "pt"))
        check_int("stride", self.stride)
        if self.max_length is not None:
            check_int("max_length", self.max_length)
        if self.pad_to_multiple_of is not None:
            check_int("pad_to_multiple_of", self.pad_to_multiple_of, minimum=1)
        to_longest = self.padding in (True, "longest")
        if to_longest and self.max_length is not None and self.truncation is None:
            warn(
                "max_length has no effect with padding=True alone; add truncation=True, or pad to "
                "it with padding='max_length'"
            )

    @property
    def pads(self) -> bool:
        return self.padding not in (False, "do_not_pad")

    @property
    def strategy(self) -> str | None:
        """How to truncate. As in transformers, `max_length` alone asks for it."""
        if self.truncation is None:
            return TRUNCATIONS[0] if self.max_length is not None and not self.padding else None
        if self.truncation in (False, "do_not_truncate"):
            return None
        return self.truncation if isinstance(self.truncation, str) else TRUNCATIONS[0]

    @property
    def encoding(self) -> dict[str, Any]:
        return {
            "allow_special": True if self.allow_special is None else self.allow_special,
            "dropout": self.dropout,
            "alpha": self.alpha,
            "threads": self.threads,
        }

    def limit(self, template: Template) -> int | None:
        return template.max_length if self.max_length is None else self.max_length

    def padded_width(self, lengths: np.ndarray, template: Template) -> int:
        """The width that shorter rows are filled up to."""
        limit, multiple = self.limit(template), self.pad_to_multiple_of or 1
        if self.strategy and limit and limit % multiple:
            raise SettingError(
                f"max_length={limit} is not a multiple of pad_to_multiple_of={multiple}, so "
                "padding would pass it; change one of them"
            )
        width = limit if self.padding == "max_length" else int(lengths.max(initial=0))
        if width is None:
            raise SettingError("this tokenizer knows no longest input to pad to; give max_length")
        return width + -width % multiple
