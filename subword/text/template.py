"""How a model wants its input laid out: the special tokens around texts, and their token types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from subword._util.checks import check_bool, check_choice, check_int, check_text, check_texts
from subword.errors import SettingError
from subword.vocab import Vocab

#: A token's id, or "A" or "B" for the first or second text; then its token type.
Part: TypeAlias = tuple[int | str, int]

BERT_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_ROBERTA_ROLES = {"bos": "<s>", "cls": "<s>", "eos": "</s>", "mask": "<mask>", "sep": "</s>"}
_USUAL_NAMES = {
    "bos": ("[BOS]", "<s>", "<bos>", "<|begin_of_text|>"),
    "cls": ("[CLS]", "<cls>"),
    "eos": ("[EOS]", "</s>", "<eos>", "<|endoftext|>", "<|end_of_text|>"),
    "mask": ("[MASK]", "<mask>"),
    "sep": ("[SEP]", "<sep>"),
}


@dataclass(frozen=True)
class Template:
    single: tuple[Part, ...] = (("A", 0),)
    pair: tuple[Part, ...] = (("A", 0), ("B", 1))
    #: The longest input that the model takes, if that is known.
    max_length: int | None = None
    padding_side: str = "right"
    truncation_side: str = "right"
    #: Offsets leave out the spaces at a token's ends; or all but the one put before a text.
    trim_offsets: bool = False
    keep_first_space: bool = False
    #: Whether the model takes token_type_ids. GPT-2 would mistake them for more tokens.
    token_types: bool = True
    #: The special tokens that a published model names, such as ("mask", "<mask>").
    roles: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        for parts, texts in ((self.single, ["A"]), (self.pair, ["A", "B"])):
            if sorted(item for item, _ in parts if isinstance(item, str)) != texts:
                raise SettingError(f"a template must hold {' and '.join(texts)} once each")
            for item, token_type in parts:
                check_int("a token type", token_type)
                if not isinstance(item, str):
                    check_int("a template's token id", item)
        if self.max_length is not None:
            check_int("max_length", self.max_length, minimum=1)
        check_bool("trim_offsets", self.trim_offsets)
        check_bool("keep_first_space", self.keep_first_space)
        for role, token in self.roles:
            check_texts("a special token's role", [role, token])
        check_bool("token_types", self.token_types)
        check_choice("padding_side", self.padding_side, ("left", "right"))
        check_choice("truncation_side", self.truncation_side, ("left", "right"))

    @classmethod
    def for_vocab(cls, vocab: Vocab) -> Template:
        """BERT's or RoBERTa's layout where the special tokens are theirs, or else bare texts."""
        specials = set(vocab.special_tokens)
        if {"[CLS]", "[SEP]"} <= specials:
            single = ((vocab["[CLS]"], 0), ("A", 0), (vocab["[SEP]"], 0))
            return cls(single, (*single, ("B", 1), (vocab["[SEP]"], 1)))
        if set(_ROBERTA_ROLES.values()) <= specials:
            single = ((vocab["<s>"], 0), ("A", 0), end := (vocab["</s>"], 0))
            roles = tuple(_ROBERTA_ROLES.items())
            return cls(single, (*single, end, ("B", 0), end), token_types=False, roles=roles)
        return cls(token_types=False)

    @classmethod
    def from_text(cls, template: str, vocab: Vocab) -> Template:
        """From a layout such as "<s> $A </s>", whose ends take the roles bos and eos."""
        before, after = tokens_around(template, vocab.special_tokens)
        roles = cls.for_vocab(vocab).roles_in(vocab)
        roles |= {role: end[0] for role, end in (("bos", before), ("eos", after[::-1])) if end}
        return replace(cls.around(vocab[before], vocab[after]), roles=tuple(sorted(roles.items())))

    @classmethod
    def around(cls, before: Sequence[int], after: Sequence[int]) -> Template:
        """These ids around each text, also in a pair."""
        first: list[int | str] = [*before, "A", *after]
        single = tuple((item, 0) for item in first)
        second = tuple(("B" if item == "A" else item, 1) for item in first)
        return cls(single, single + second, token_types=False)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Template:
        pairs = {name: tuple(map(tuple, record[name])) for name in ("single", "pair", "roles")}
        return cls(**{**record, **pairs})

    @property
    def ids(self) -> list[int]:
        """Every id that the template inserts."""
        return [item for item, _ in self.single + self.pair if not isinstance(item, str)]

    def roles_in(self, vocab: Vocab) -> dict[str, str]:
        """The roles that the model's file names; with none, those that the tokens' names show."""
        return dict(self.roles) or {
            role: name
            for role, names in _USUAL_NAMES.items()
            for name in names
            if name in vocab.special_tokens
        }

    def around_text(self) -> tuple[list[int], list[int]]:
        """The ids before a single text, and those after it."""
        items: list[Any] = [item for item, _ in self.single]
        text = items.index("A")
        return items[:text], items[text + 1 :]


def tokens_around(template: str, special_tokens: Sequence[str]) -> tuple[list[str], list[str]]:
    """The tokens before the text, and those after it.

    >>> tokens_around("<s> $A", ["<s>", "</s>"])
    (['<s>'], [])
    """
    items = check_text("template", template).split()
    if items.count("$A") != 1:
        raise SettingError(
            "template= (--template) needs one $A for the text, with spaces around it, as in "
            f"'<s> $A </s>' (in single quotes, for a shell); it is {template!r}"
        )
    for item in items:
        if item != "$A" and item not in special_tokens:
            raise SettingError(
                f"the template has {item!r}, which is no special token; add it to "
                "special_tokens= (--special-tokens)"
            )
    return items[: items.index("$A")], items[items.index("$A") + 1 :]
