"""The part of a tokenizer that `add_words` or a setting can change, and what is built from it."""

import copy
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

from subword._kernels.encode.encoder import HoldsEncoder
from subword.text.added_tokens import AddedToken
from subword.text.splitting import Splitting
from subword.text.template import Template
from subword.vocab import Vocab

T = TypeVar("T")

#: Held while a tokenizer's next state is made from its last, so that no change is lost.
CHANGING = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A child would otherwise inherit it held, by a thread that it does not have.
    os.register_at_fork(
        before=CHANGING.acquire, after_in_parent=CHANGING.release, after_in_child=CHANGING.release
    )


@dataclass(frozen=True)
class State(HoldsEncoder):  # type: ignore[misc]
    """A tokenizer swaps it whole, so another thread sees the old one or the new."""

    vocab: Vocab
    splitting: Splitting
    #: By id, with the special tokens.
    added: tuple[AddedToken, ...]
    template: Template
    #: The tokens that spell an unknown character, by byte. Empty without byte fallback.
    byte_ids: tuple[int, ...]
    #: JSON from a model's folder that changes no id, such as a chat template, for export.
    carried: Mapping[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        # What is derived may be compiled, and is built again at first use.
        return State, tuple(getattr(self, field.name) for field in fields(self))


class derived(Generic[T]):
    """A tokenizer's property that is computed once for each state, from that state alone."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, tok: Any, owner: type | None = None) -> T:
        if tok is None:
            return self  # type: ignore[return-value]
        try:
            return vars(tok.state)[self._name]
        except KeyError:
            still = copy.copy(tok)
        return vars(still.state).setdefault(self._name, self._compute(still))
