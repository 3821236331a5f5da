"""The one vocabulary class: tokens and their ids, counts, special tokens and unused slots."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from subword._kernels.base.token_lists import count_gaps, last_places
from subword._util.cached import cached_property
from subword._util.checks import Sealed, check_int, check_texts
from subword._util.display import coloured, ends, glimpse
from subword._util.documents import check_header, format_json, inconsistencies, read_json
from subword._util.files import StrPath, write_text
from subword.errors import InputError, SettingError, UnknownIdError, UnknownTokenError

FORMAT, VERSION = "subword-vocab", 1
#: Several times the largest published word vocabularies.
MAX_SIZE = 2**25

_UNUSED = re.compile(r"\[unused(0|[1-9][0-9]{0,8})\]")


class Vocab(Sealed):
    """A token's id is its position. A Vocab never changes: `add_words` makes a new one.

    >>> vocab = Vocab(["[UNK]", "fig", "yam"], unk_token="[UNK]")
    >>> vocab[["yam", "kiwi"]], vocab.to_tokens(1)
    ([2, 0], 'fig')

    Given sentences, `min_freq` or `reserved_tokens`, it counts words as the textbook does: `<unk>`,
    the reserved tokens, and then by falling count the words seen `min_freq` times or more.

    >>> Vocab([["a", "b", "b"], ["c", "b", "c"]], min_freq=2).idx_to_token
    ['<unk>', 'b', 'c']

    Published vocabularies are not always tidy. None marks an id that has no token, and a token
    that is listed twice is looked up as its later id.

    `slots` maps an id to the N of the `[unusedN]` that it was born as, so that a filled slot can
    be released. Tokens that still have such a name are found without it.
    """

    _counted: Counter[str] | None = None

    def __init__(
        self,
        tokens: Iterable[str | None] | Iterable[Sequence[str]],
        *,
        min_freq: int | None = None,
        reserved_tokens: Iterable[str] | None = None,
        counts: ArrayLike | None = None,
        special_tokens: Iterable[str] = (),
        unk_token: str | None = None,
        pad_token: str | None = None,
        slots: Mapping[int, int] | None = None,
    ) -> None:
        if isinstance(tokens, str):
            raise TypeError("tokens must be a list of str, not str")
        given: tuple[Any, ...] = tuple(tokens)
        are_sentences = bool(given) and isinstance(given[0], list | tuple)
        if are_sentences or min_freq is not None or reserved_tokens is not None:
            if counts is not None:
                raise SettingError("these words are counted for you; for counts, use from_counts")
            unk_token = "<unk>" if unk_token is None else unk_token
            special_tokens = [
                unk_token,
                *check_texts("reserved_tokens", () if reserved_tokens is None else reserved_tokens),
                *check_texts("special_tokens", special_tokens),
                *([] if pad_token is None else [pad_token]),
            ]
            self._counted = _count_words(given if are_sentences else [given])
            given, counts = _by_falling_count(self._counted, min_freq or 0, special_tokens)
        self._tokens: tuple[str | None, ...] = given
        check_int("the size of a vocabulary", len(self._tokens), maximum=MAX_SIZE)
        self._gaps = count_gaps(self._tokens)
        if self._gaps < 0:
            check_texts("tokens", iter(self))
        self._counts = _checked_counts(counts, len(self._tokens))
        named = [token for token in (pad_token, unk_token) if token is not None]
        self._special_tokens = tuple(
            dict.fromkeys(check_texts("special_tokens", special_tokens) + named)
        )
        for token in self._special_tokens:
            if token not in self.special_ids:
                raise SettingError(f"the special token {token!r} is not in the vocabulary; add it")
        self._unk_token, self._pad_token = unk_token, pad_token
        last = len(self._tokens) - 1
        self._given_slots = {
            check_int("a slot's id", id, maximum=last): check_int("a slot's number", number)
            for id, number in (slots or {}).items()
        }

    @classmethod
    def from_counts(
        cls, counts: Mapping[str, int], *, min_count: int = 1, unk_token: str | None = None
    ) -> Vocab:
        """A word vocabulary: by falling count, then by first appearance, after `unk_token`.

        >>> list(Vocab.from_counts({"a": 1, "b": 5, "c": 5}, min_count=2, unk_token="<unk>"))
        ['<unk>', 'b', 'c']
        """
        check_int("min_count", min_count, maximum=2**63 - 1)
        words = [word for word, count in counts.items() if count >= min_count and word != unk_token]
        words.sort(key=counts.__getitem__, reverse=True)
        kept = [counts[word] for word in words]
        if unk_token is None:
            return cls(words, counts=kept)
        unknown = sum(counts.values()) - sum(kept)
        return cls([unk_token, *words], counts=[unknown, *kept], unk_token=unk_token)

    @classmethod
    def with_roles(
        cls, tokens: Iterable[str | None], special_tokens: Iterable[str], **others: Any
    ) -> Vocab:
        """Its unknown and padding tokens are the special tokens with the usual names."""
        specials = list(special_tokens)
        named = {token.strip("[]<>|").lower(): token for token in reversed(specials)}
        roles: dict[str, Any] = {"unk_token": named.get("unk"), "pad_token": named.get("pad")}
        return cls(tokens, special_tokens=specials, **roles, **others)

    @cached_property
    def _ids(self) -> dict[Any, int]:
        """Made on first use, since a Unigram or a ByteBPE, which may be large, encodes without."""
        # With a key that is no str, a dict keeps its keys' hashes, and so grows faster.
        ids: dict[Any, int] = {None: -1}
        ids.update(zip(self._tokens, range(len(self._tokens)), strict=True))
        del ids[None]
        return ids

    @cached_property
    def special_ids(self) -> Mapping[Any, int]:
        """The id of each special token."""
        places: dict[str, int] = last_places(self._tokens, set(self._special_tokens))
        return places

    def __getstate__(self) -> dict[str, Any]:
        caches = ("_ids", "special_ids")
        return {name: value for name, value in vars(self).items() if name not in caches}

    def __len__(self) -> int:
        return len(self._tokens) - self._gaps

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __iter__(self) -> Iterator[str]:
        return (token for token in self._tokens if token is not None)

    @overload
    def __getitem__(self, tokens: str) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, tokens: Iterable[str]) -> list[int]: ...
    def __getitem__(self, tokens: Any) -> Any:
        """The id of a token, or a list of ids. An unknown token has the unknown id."""
        if isinstance(tokens, str):
            id = self._ids.get(tokens, self.unk_id)
            if id is None:
                raise UnknownTokenError(f"{tokens!r} is not in the vocabulary")
            return id
        if isinstance(tokens, bytes) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"a token is a str, not {type(tokens).__name__}; to_tokens() turns ids into tokens"
            )
        return [self[token] for token in tokens]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocab):
            return NotImplemented
        return self.to_record() == other.to_record()

    def __repr__(self) -> str:
        return f"Vocab({len(self):,} tokens: {glimpse(self._tokens)})"

    def _repr_html_(self) -> str:
        return self.to_html(f"Vocab({len(self):,} tokens)")

    def to_html(self, caption: str) -> str:
        return coloured((token for token in ends(self._tokens, 20) if token is not None), caption)

    def get(self, token: str) -> int | None:
        """The id of a token, or None."""
        return self._ids.get(token)

    @overload
    def to_tokens(self, ids: int) -> str: ...
    @overload
    def to_tokens(self, ids: Iterable[int]) -> list[str]: ...
    def to_tokens(self, ids: Any) -> Any:
        """The token with an id, or a list of tokens. Arrays and tensors are taken too."""
        if hasattr(ids, "tolist"):
            ids = ids.tolist()
        if isinstance(ids, Iterable) and not isinstance(ids, str):
            return [self.to_tokens(id) for id in ids]
        id = operator.index(ids)
        token = self._tokens[id] if 0 <= id < len(self._tokens) else None
        if token is None:
            raise UnknownIdError(
                f"no token has the id {id}; this vocabulary's ids end at {len(self._tokens) - 1}"
            )
        return token

    def needed(self, tokens: Iterable[str]) -> list[int]:
        """The ids of tokens that a tokenizer's settings need."""
        try:
            return [self._ids[token] for token in tokens]
        except KeyError as token:
            raise InputError(f"the vocabulary lacks {token}, which its settings need") from None

    @property
    def tokens(self) -> tuple[str | None, ...]:
        """By id, with None for a gap."""
        return self._tokens

    @property
    def ids(self) -> Mapping[str, int]:
        return self._ids

    @cached_property
    def idx_to_token(self) -> list[str | None]:
        """The tokens by id. It is a copy: to edit it changes no id."""
        return list(self._tokens)

    @cached_property
    def token_to_idx(self) -> dict[str, int]:
        """Each token's id. It is a copy too."""
        return dict(self._ids)

    @cached_property
    def token_freqs(self) -> list[tuple[str, int]]:
        """Each word with its count, commonest first.

        A Vocab that counted them itself lists those below `min_freq` too. Any other lists the
        tokens whose counts it holds, but for the unknown token.
        """
        counted = self._counted or Counter(
            {
                token: count
                for token, count in zip(self._tokens, self._counts.tolist(), strict=True)
                if count and token is not None and token != self._unk_token
            }
        )
        return counted.most_common()

    @property
    def gaps(self) -> int:
        return self._gaps

    @property
    def unk_token(self) -> str | None:
        return self._unk_token

    @property
    def pad_token(self) -> str | None:
        return self._pad_token

    @property
    def counts(self) -> np.ndarray:
        """By id, how often each token was seen when it was learned; 0 where that is not known."""
        view = self._counts.view()
        view.flags.writeable = False
        return view

    @property
    def special_tokens(self) -> tuple[str, ...]:
        return self._special_tokens

    @property
    def unk_id(self) -> int | None:
        return self.special_ids.get(self._unk_token)

    unk = unk_id

    @property
    def pad_id(self) -> int | None:
        return self.special_ids.get(self._pad_token)

    @property
    def unused_ids(self) -> list[int]:
        """The ids of the free `[unusedN]` slots, lowest first."""
        return [
            id
            for id, number in self.slots.items()
            if self._tokens[id] == slot_name(number)
            and self._tokens[id] not in self._special_tokens
        ]

    def save(self, path: StrPath) -> None:
        document = {"format": FORMAT, "version": VERSION, **self.to_record()}
        write_text(path, format_json(document) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Vocab:
        document = read_json(path)
        check_header(document, FORMAT, VERSION, path)
        with inconsistencies(path):
            return cls.from_record(document)

    @cached_property
    def slots(self) -> dict[int, int]:
        """Every slot, free or filled: its id, and the N of its name."""
        slots = dict(self._given_slots)
        has_names = "[unused" in "".join(filter(None, self._tokens))
        for id, token in enumerate(self._tokens if has_names else ()):
            if token and token[0] == "[" and (match := _UNUSED.fullmatch(token)):
                slots[id] = int(match[1])
        return dict(sorted(slots.items()))

    def to_record(self) -> dict[str, Any]:
        return {
            "special_tokens": list(self._special_tokens),
            "unk_token": self._unk_token,
            "pad_token": self._pad_token,
            "slot_ids": list(self.slots),
            "slot_numbers": list(self.slots.values()),
            "tokens": list(self._tokens),
            "counts": self._counts.tolist() if self._counts.any() else None,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Vocab:
        return cls(
            record["tokens"],
            counts=record["counts"],
            special_tokens=record["special_tokens"],
            unk_token=record["unk_token"],
            pad_token=record["pad_token"],
            slots=dict(zip(record["slot_ids"], record["slot_numbers"], strict=True)),
        )

    def with_tokens(
        self,
        tokens: Iterable[str | None],
        counts: ArrayLike | None = None,
        slots: Mapping[int, int] | None = None,
        special_tokens: Iterable[str] | None = None,
    ) -> Vocab:
        """This vocabulary with tokens renamed, appended or cut from the end; or with new `slots`,
        moved."""
        tokens = list(tokens)
        if counts is None:
            kept = self._counts[: len(tokens)]
            counts = np.pad(kept, (0, len(tokens) - len(kept)))
        if slots is None:
            slots = {id: number for id, number in self.slots.items() if id < len(tokens)}
        return Vocab(
            tokens,
            counts=counts,
            special_tokens=self._special_tokens if special_tokens is None else special_tokens,
            unk_token=self._unk_token,
            pad_token=self._pad_token,
            slots=slots,
        )


def slot_name(number: int) -> str:
    return f"[unused{number}]"


def is_slot_name(token: str) -> bool:
    return _UNUSED.fullmatch(token) is not None


def _count_words(sentences: Sequence[Sequence[str]]) -> Counter[str]:
    for sentence in sentences:
        if not isinstance(sentence, list | tuple):
            raise TypeError(f"a sentence must be a list of str, not {type(sentence).__name__}")
    counted = Counter(chain.from_iterable(sentences))
    check_texts("words", counted)
    return counted


def _by_falling_count(
    counted: Counter[str], min_freq: int, specials: list[str]
) -> tuple[tuple[str, ...], list[int]]:
    """Tokens and their counts. The first special token is the unknown one, and counts the rest."""
    check_int("min_freq", min_freq, maximum=2**63 - 1)
    kept = (word for word, count in counted.most_common() if count >= min_freq)
    tokens = tuple(dict.fromkeys([*specials, *kept]))
    known = [counted[token] for token in tokens[1:]]
    return tokens, [counted.total() - sum(known), *known]


def _checked_counts(counts: ArrayLike | None, size: int) -> np.ndarray:
    if counts is None:
        return np.zeros(size, np.int64)
    array = np.asarray(counts)
    whole = array.size == 0 or array.dtype.kind in "iu"
    if array.shape != (size,) or not whole or (array.astype(np.int64) < 0).any():
        raise InputError(f"counts must be {size:,} whole numbers from 0 up, one for each token")
    return array.astype(np.int64)
