"""subword-nmt's codes: a merge on each line, with no vocabulary and no ids.

fastBPE writes the same with a count after each merge, and with no header.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from subword._util.checks import check_texts
from subword._util.files import StrPath, read_text, write_text
from subword.errors import FormatError, warn
from subword.text.normalizing import IDEOGRAPHS, steps_for
from subword.text.splitting import Splitting
from subword.tokenizers.spelling import BYTE_CHARACTERS
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.tokenizers.base import Kinds, Tokenizer

MARKER = "</w>"

_HEADER = "#version:"
_COUNTED = re.compile("[^ ]+ [^ ]+ [0-9]+")
_VERSION = re.compile(r"0\.([12])(\.0+)*")
_BYTE_LEVEL_SPACE = BYTE_CHARACTERS[ord(" ")]


@dataclass(frozen=True)
class Codes:
    merges: list[tuple[str, str]]
    #: In version 0.2 `low` starts as `l o w</w>`, and in version 0.1 as `l o w </w>`.
    glued: bool


def read_codes(path: StrPath) -> Codes:
    name = os.fspath(path)
    text = read_text(path).rstrip("\n")
    # Not at other whitespace: a tab, a no-break space or even a CR can be part of a symbol.
    lines = [line.strip("\r ") for line in text.split("\n" if "\n" in text else "\r")]
    rows = [(number, line) for number, line in enumerate(lines, 1) if line]
    glued = None
    if rows and rows[0][1].startswith(_HEADER):
        version = rows.pop(0)[1].removeprefix(_HEADER).strip()
        if not (match := _VERSION.fullmatch(version)):
            raise FormatError(
                f"{name} has codes of version {version[:60]!r}; only 0.1 and 0.2, over "
                "characters, can be read"
            )
        glued = match[1] == "2"
    if not rows:
        raise FormatError(f"{name} has no merges; codes have two symbols on each line")
    counted = _COUNTED.fullmatch(rows[0][1]) is not None
    merges = []
    for number, line in rows:
        left, _, right = line.partition(" ")
        if counted:
            right = right.partition(" ")[0] if _COUNTED.fullmatch(line) else ""
        if not right or " " in right:
            wanted = "and a count, as the first is" if counted else "with one space between"
            raise FormatError(
                f"{name}, line {number}, is not two symbols {wanted}: {line[:60]!r}; "
                "mend it, or name the file's real format"
            )
        merges.append((left, right))
    if glued is None:
        # fastBPE glues the marker on, so it never stands alone there.
        glued = counted and all(right != MARKER for _, right in merges)
    return Codes(merges, glued)


def format_codes(codes: Codes) -> str:
    r"""
    >>> format_codes(Codes([("l", "o"), ("lo", "w</w>")], glued=True))
    '#version: 0.2\nl o\nlo w</w>\n'
    """
    if not codes.merges:
        raise FormatError("subword-nmt can't open codes with no merges; train at least one")
    for pair in codes.merges:
        if re.search("[ \r\n]", "".join(pair)):
            raise FormatError(
                f"subword-nmt's codes can't hold the merge {pair!r}, which has a space or a line "
                "end; export in the format 'huggingface' instead"
            )
    text = "".join(f"{left} {right}\n" for left, right in codes.merges)
    if codes.glued:
        return f"{_HEADER} 0.2\n{text}"
    # Version 0.1 has no header, unless its first merge would be taken for one or for a BOM.
    return f"{_HEADER} 0.1\n{text}" if text.startswith((_HEADER, "\ufeff")) else text


def load_codes(
    kinds: Kinds, path: StrPath, *, special_tokens: Iterable[str] = (), lowercase: bool = False
) -> Tokenizer:
    """Codes have no ids, so we number the tokens as if we had trained them."""
    codes = read_codes(path)
    ends_words = any(right.endswith(MARKER) for _, right in codes.merges)
    if not ends_words and any(left == _BYTE_LEVEL_SPACE for left, _ in codes.merges):
        raise FormatError(
            f"{os.fspath(path)} holds byte-level merges, not subword-nmt's codes; open the folder "
            "that has it and its vocab.json"
        )
    if early := _used_before_made(codes.merges):
        raise FormatError(
            f"{os.fspath(path)} uses {early!r} before the line that makes it, so we would not cut "
            "every word as subword-nmt does; list the merges in the order learned"
        )
    return kinds["bpe"](
        _vocab_of(codes, check_texts("special_tokens", special_tokens)),
        codes.merges,
        end_of_word=MARKER,
        glued_marker=codes.glued,
        escaped=False,
        pass_unknown=True,
        splitting=Splitting("spaces", steps_for(lowercase=lowercase)),
    )


def export_codes(tokenizer: Tokenizer, path: StrPath) -> None:
    if tokenizer.kind != "bpe":
        raise FormatError(
            f"subword-nmt's codes hold a BPE over characters, not a {type(tokenizer).__name__}; "
            "choose another format"
        )
    codes = _codes_of(tokenizer)
    write_text(path, format_codes(codes))
    splitting = tokenizer.splitting
    lacking = {
        "ids or special tokens": tokenizer.vocab != _vocab_of(codes, []),
        **{step.shown: True for step in splitting.normalizer},
        "byte fallback": tokenizer.byte_ids,
        "word break at a tab or a no-break space": splitting.rule != "spaces",
    }
    if named := [setting for setting, is_used in lacking.items() if is_used]:
        warn(f"subword-nmt's codes have no {', no '.join(named)}; keep our own file too")


def _vocab_of(codes: Codes, special_tokens: list[str]) -> Vocab:
    parts = [symbol for pair in codes.merges for symbol in pair]
    letters = sorted(set("".join(symbol.removesuffix(MARKER) for symbol in parts)))
    endings = [letter + MARKER for letter in letters] if codes.glued else [MARKER]
    made = [left + right for left, right in codes.merges]
    symbols = dict.fromkeys([*letters, *endings, *made, *parts])

    def unspelled(token: str) -> str:
        """A corpus that has been through BERT teaches merges that spell its special tokens."""
        return unspelled(f"[{token}]") if token in symbols else token

    specials = special_tokens or [unspelled("[PAD]")]
    if Vocab.with_roles(specials, specials).unk_id is None:
        specials = [*specials, unspelled("[UNK]")]
    for token in symbols.keys() & specials:
        raise FormatError(f"the codes spell {token!r}, so it can't be a special token too")
    return Vocab.with_roles([*specials, *symbols], specials)


def _codes_of(tokenizer: Tokenizer) -> Codes:
    """The merges with subword-nmt's marker, unless they would then cut a known word differently."""
    splitting, settings = tokenizer.splitting, tokenizer.model_settings()
    spelling, _, pairs, is_glued = tokenizer.marked_pieces()
    if settings["segmentation"] != "merge-order" or settings["ignore_merges"]:
        raise _refusal("it always replays the merges, and this model looks up whole tokens")
    if not splitting.is_at_whitespace or IDEOGRAPHS in splitting.normalizer:
        raise _refusal("it splits words only at spaces, and this model splits them further")
    for added in tokenizer.added:
        if not added.special:
            raise _refusal(f"it has only merges, and so can't keep the added word {added.text!r}")

    def respell(token: str) -> str:
        text, ends_word = spelling.read(token)
        if not ends_word and text.endswith(MARKER):
            raise _refusal(f"it would take the text {text!r} for the end of a word")
        return text + MARKER * ends_word

    merges = [(respell(left), respell(right)) for left, right in pairs]
    # Codes that we read are written back as they were.
    if spelling.escaped:
        for pair in pairs:
            respell(spelling.join(*pair))
    if not tokenizer.passes_unknown and (early := _used_before_made(merges)):
        raise _refusal(f"it needs merges in the order learned, but {early!r} is used, then made")
    return Codes(merges, glued=is_glued and spelling.marker is not None)


def _used_before_made(merges: Sequence[tuple[str, str]]) -> str | None:
    """subword-nmt makes a merge all through a word before it looks again, and we look again after
    each place. The results differ only if a new token can take part in an earlier merge."""
    used: set[str] = set()
    for left, right in dict.fromkeys(merges):
        if left + right in used:
            return left + right
        used.update((left, right))
    return None


def _refusal(reason: str) -> FormatError:
    return FormatError(
        f"subword-nmt would cut words differently: {reason}; keep the model in our own format"
    )
