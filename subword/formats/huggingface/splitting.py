"""The normalizer and pre_tokenizer of a tokenizer.json, to and from a Splitting."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from subword._util import unicode
from subword.text.metaspace import MARK, Metaspace
from subword.text.split_patterns import SPELLED_OUT, SplitPattern
from subword.text.splitting import Splitting

from .normalizer import MAX_STEPS, read_normalizers, write_normalizers
from .patterns import from_oniguruma, to_oniguruma
from .record import (
    SEPARATE_MARKER,
    Json,
    Unsupported,
    cannot_write,
    flatten,
    in_sequence,
    options_of,
    replace_step,
    replacing,
)

# A Split's behavior, without and with `invert`.
_KEPT = {
    "Isolated": ("both", "both"),
    "Removed": ("gaps", "matches"),
    "MergedWithPrevious": ("match-back", "gap-back"),
    "MergedWithNext": ("match-on", "gap-on"),
    "Contiguous": ("runs", "runs"),
}

_HEAD, _TAIL = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
# The patterns that have a compiled scanner, in Oniguruma's spelling.
_SCANNED = {
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "cl100k": (
        rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*"
        r"|\s+\z|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "o200k": (
        rf"{_LEAD}{_HEAD}*{_TAIL}+{_CONTRACTION}?|{_LEAD}{_HEAD}+{_TAIL}*{_CONTRACTION}?"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    **SPELLED_OUT,
}
# What separates words under each rule that drops it, as the inside of a set.
_SEPARATORS = {"whitespace": r"\s", "spaces": r" \r\n"}
# Hugging Face's Digits step has Unicode 17.0, so it lacks the numbers that came later.
_DIGIT = r"[^\P{N}\U0001246f\U00012475-\U0001247f\U00012550-\U00012686]"


def read_splitting(normalizer: Json | None, pre_tokenizer: Json | None) -> tuple[Splitting, str]:
    """The splitting, and what the model is given: "text", "bytes" or "marked" words."""
    changes, cuts = flatten(normalizer, "normalizers"), flatten(pre_tokenizer, "pretokenizers")
    if len(cuts) > MAX_STEPS:
        raise Unsupported(f"a sequence of more than {MAX_STEPS} pre-tokenizers")
    if cuts == [_split(r"\n", "gaps")]:
        for rule in _SEPARATORS:
            for whole_words in (True, False):
                marking = _marking_steps(rule, whole_words)
                if changes[-len(marking) :] == marking:
                    return Splitting(rule, read_normalizers(changes[: -len(marking)])), "marked"
    splitting, given = Splitting("none", read_normalizers(changes)), "text"
    kinds = [step["type"] for step in cuts]
    if "Metaspace" in kinds:
        place = kinds.index("Metaspace")
        later = tuple(pattern for step in cuts[place + 1 :] for pattern in _read_cut(step))
        metaspace = replace(read_metaspace(cuts[place]), patterns=later)
        splitting, cuts = replace(splitting, metaspace=metaspace), cuts[:place]
    elif changes[-1:] == [replacing(" ", MARK)] and all(map(_splits_at_spaces, cuts)):
        # No space is left to split at, or to mark.
        splitting, cuts = replace(splitting, metaspace=Metaspace(cut="none")), []
    elif kinds[-1:] == ["ByteLevel"]:
        options = options_of(
            cuts.pop(), "ByteLevel", add_prefix_space=True, trim_offsets=True, use_regex=True
        )
        rule = "gpt2" if options["use_regex"] else "none"
        splitting = replace(splitting, rule=rule, prefix_space=options["add_prefix_space"])
        given = "bytes"
    if cuts and splitting.rule == "none" and not splitting.prefix_space:
        for rule, step in _rule_steps().items():
            if cuts[-1] == step:
                splitting, cuts = replace(splitting, rule=rule), cuts[:-1]
                break
    patterns = tuple(pattern for step in cuts for pattern in _read_cut(step))
    return replace(splitting, patterns=patterns), given


def write_splitting(
    splitting: Splitting, given: str, *, whole_words: bool = False
) -> tuple[Json | None, Json | None]:
    """The normalizer and the pre_tokenizer. `whole_words` is for `_marking_steps`."""
    changes, rule = write_normalizers(splitting.normalizer), splitting.rule
    cuts = [_write_cut(pattern) for pattern in splitting.patterns]
    in_byte_level = given == "bytes" and rule in ("gpt2", "none")
    if splitting.prefix_space and not in_byte_level:
        raise cannot_write(f"it has no prefix space for the {rule!r} rule")
    if given == "marked":
        if cuts or rule not in _SEPARATORS:
            raise cannot_write("its end-of-word marker needs words that end at whitespace")
        changes += _marking_steps(rule, whole_words)
        cuts = [_split(r"\n", "gaps")]
    elif rule != "none" and not in_byte_level:
        if rule not in _rule_steps():
            raise cannot_write(f"it has no {rule!r} rule for splitting words")
        cuts.append(_rule_steps()[rule])
    if given == "bytes":
        cuts.append(byte_level_step(splitting.prefix_space, use_regex=rule == "gpt2"))
    if metaspace := splitting.metaspace:
        # A cut that depends on the pieces changes no id, so the model there takes the text whole.
        step = _metaspace_step(metaspace, metaspace.cut == "words" and not metaspace.joined)
        is_done = not cuts and changes[-1:] == [replacing(" ", MARK)]
        cuts += [] if is_done and step == _metaspace_step(Metaspace(), False) else [step]
        cuts += map(_write_cut, metaspace.patterns)
    return in_sequence(changes, "normalizers"), in_sequence(cuts, "pretokenizers")


def read_metaspace(step: Json) -> Metaspace:
    """The pre-tokenizer and the decoder have the same options."""
    usual = {"prepend_scheme": "always", "split": True, "add_prefix_space": None, "str_rep": None}
    options = options_of(step, "Metaspace", replacement=MARK, **usual)
    prepend = "never" if options["add_prefix_space"] is False else options["prepend_scheme"]
    cut = "none" if options["split"] is False else "words"
    return Metaspace(options["replacement"], prepend, cut)


def _metaspace_step(metaspace: Metaspace, splits: bool) -> Json:
    options = {"replacement": metaspace.mark, "prepend_scheme": metaspace.prepend, "split": splits}
    return {"type": "Metaspace", **options}


def _splits_at_spaces(step: Json) -> bool:
    return step["type"] == "Split" and step["pattern"] == {"String": " "} and not step.get("invert")


def byte_level_step(prefix_space: bool, *, trim: bool = False, use_regex: bool = True) -> Json:
    options = {"add_prefix_space": prefix_space, "trim_offsets": trim, "use_regex": use_regex}
    return {"type": "ByteLevel", **options}


def _marking_steps(rule: str, whole_words: bool) -> list[Json]:
    r"""Steps that turn "a b" into "a \nb ": a marker after each word, and LF to split at.

    Added tokens are normalised too. With LF before the first word as well, they match only as
    whole words, and a phrase only with single spaces, as they do here.
    """
    return [
        replace_step(f"(?! )[{_SEPARATORS[rule]}]", "\n\n"),
        replace_step(" ", "\n"),
        *([replace_step(r"\A(?=[^\n])", "\n")] if whole_words else []),
        replace_step(r"(?<=[^\n])(?=\n|\z)", SEPARATE_MARKER),
    ]


def _read_cut(step: Json) -> list[SplitPattern]:
    kind = step["type"]
    if kind == "Split":
        return [_read_split(**options_of(step, kind, pattern=None, behavior=None, invert=False))]
    if kind == "CharDelimiterSplit":
        return [
            SplitPattern(re.escape(options_of(step, kind, delimiter=None)["delimiter"]), "gaps")
        ]
    if kind == "BertPreTokenizer":
        return [SplitPattern(r"\s+", "gaps"), SplitPattern(_punctuation())]
    if kind == "Punctuation":
        step = {"behavior": "Isolated", **step}
    for pattern, known in _named_steps().items():
        if step == known:
            return [pattern]
    if kind == "ByteLevel":
        raise Unsupported("a pre-tokenizer after ByteLevel")
    known_kind = any(known["type"] == kind for known in _named_steps().values())
    raise Unsupported(f"the pre-tokenizer {step if known_kind else kind!r}")


def _read_split(pattern: Any, behavior: Any, invert: Any) -> SplitPattern:
    if behavior not in _KEPT:
        raise Unsupported(f"a Split pre-tokenizer with the behavior {behavior!r}")
    keep = _KEPT[behavior][bool(invert)]
    if "String" in pattern:
        return SplitPattern(re.escape(pattern["String"]), keep)
    return SplitPattern(from_oniguruma(pattern["Regex"]), keep)


def _write_cut(pattern: SplitPattern) -> Json:
    return _named_steps().get(pattern) or _split(to_oniguruma(pattern.pattern), pattern.keep)


def _split(pattern: str, keep: str) -> Json:
    behavior = next(name for name, kept in _KEPT.items() if keep in kept)
    options = {"behavior": behavior, "invert": keep != _KEPT[behavior][0]}
    return {"type": "Split", "pattern": {"Regex": pattern}, **options}


def _rule_steps() -> dict[str, Json]:
    return {
        "bert": {"type": "BertPreTokenizer"},
        "whitespace": {"type": "WhitespaceSplit"},
        "runs": {"type": "Whitespace"},
        "spaces": _split(f"[{_SEPARATORS['spaces']}]+", "gaps"),
        **{rule: _split(pattern, "both") for rule, pattern in _SCANNED.items()},
    }


@cache
def _named_steps() -> dict[SplitPattern, Json]:
    """The pre-tokenizers that are one fixed pattern."""
    return {
        SplitPattern(r"\s+", "gaps"): {"type": "WhitespaceSplit"},
        SplitPattern(r"\w+|[^\w\s]+", "matches"): {"type": "Whitespace"},
        SplitPattern(_DIGIT): {"type": "Digits", "individual_digits": True},
        SplitPattern(_DIGIT + "+"): {"type": "Digits", "individual_digits": False},
        SplitPattern(_punctuation()): {"type": "Punctuation", "behavior": "Isolated"},
        SplitPattern(_punctuation(), "gaps"): {"type": "Punctuation", "behavior": "Removed"},
        SplitPattern(_punctuation() + "+"): {"type": "Punctuation", "behavior": "Contiguous"},
        **{
            SplitPattern(_punctuation(), _KEPT[name][0]): {"type": "Punctuation", "behavior": name}
            for name in ("MergedWithPrevious", "MergedWithNext")
        },
    }


@cache
def _punctuation() -> str:
    members = (unicode.flags() & unicode.PUNCTUATION).astype(bool)
    ranges = np.flatnonzero(np.diff(members)).reshape(-1, 2).tolist()
    return "[" + "".join(rf"\U{before + 1:08x}-\U{last:08x}" for before, last in ranges) + "]"
