"""Normalising and splitting, the plain way: the twin of subword.text.splitting.Splitting.

It shares only the frozen Unicode tables with the compiled code.
"""

import functools
import itertools

import regex

from subword._util import unicode

_UPPERISH, _LOWERISH = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CONTRACTION = r"'(?i:s|t|m|d|re|ve|ll)"
_LEAD = r"[^\r\n\p{L}\p{N}]"
_SYMBOL = r"[^\s\p{L}\p{N}]"

#: The split patterns that were published with GPT-2, GPT-4, GPT-4o, Llama 3 and Qwen2.
PATTERNS = {
    "gpt2": rf"'(?:s|t|m|d|re|ve|ll)| ?\p{{L}}+| ?\p{{N}}+| ?{_SYMBOL}+|\s+(?!\S)|\s+",
    "cl100k": (
        rf"{_CONTRACTION}|{_LEAD}?\p{{L}}+|\p{{N}}{{1,3}}| ?{_SYMBOL}+[\r\n]*"
        r"|\s+\Z|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "o200k": (
        rf"{_LEAD}?{_UPPERISH}*{_LOWERISH}+(?:{_CONTRACTION})?"
        rf"|{_LEAD}?{_UPPERISH}+{_LOWERISH}*(?:{_CONTRACTION})?"
        rf"|\p{{N}}{{1,3}}| ?{_SYMBOL}+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    **{
        name: rf"{_CONTRACTION}|{_LEAD}?\p{{L}}+|\p{{N}}{digits}| ?{_SYMBOL}+[\r\n]*"
        r"|\s*[\r\n]+|\s+(?!\S)|\s+"
        for name, digits in (("llama3", "{1,3}"), ("qwen2", ""))
    },
}
SEPARATED = {"whitespace": r"\S+", "fasttext": r"[^ \t\n\r\v\f\x00]+", "spaces": r"[^ \r\n]+"}

SYLLABLES, INITIALS, VOWELS, FINALS = 0xAC00, 0x1100, 0x1161, 0x11A7


def normalize(text, splitting):
    for step in splitting.normalizer:
        text = apply_step(text, step.name)
    return text


def apply_step(text, name):
    if name.startswith("NF"):
        text = decompose(text, compatibility="K" in name)
        if name.endswith("C"):
            text = compose(text)
    if name == "clean":
        kept = [c for c in text if not has(c, unicode.CONTROL)]
        text = "".join(" " if has(c, unicode.WHITESPACE) else c for c in kept)
    if name == "ideographs":
        text = "".join(f" {c} " if has(c, unicode.IDEOGRAPH) else c for c in text)
    if name == "strip_accents":
        text = "".join(c for c in decompose(text) if not has(c, unicode.ACCENT))
    if name == "strip_marks":
        text = "".join(c for c in text if not has(c, unicode.MARK))
    if name == "lowercase":
        text = "".join(_lowercase().get(c, c) for c in text)
    return text


def words(text, splitting):
    """Each pattern cuts every piece that the one before left. Then the rule does."""
    pieces = [normalize(text, splitting)]
    for pattern in splitting.patterns:
        pieces = [
            part for piece in pieces for part in isolate(piece, pattern.pattern, pattern.keep)
        ]
    pieces = [piece for piece in pieces if piece]
    if splitting.prefix_space:
        pieces = [piece if piece.startswith(" ") else " " + piece for piece in pieces]
    return [word for piece in pieces for word in cut(piece, splitting.rule)]


def isolate(text, pattern, keep="both"):
    cuts = [0, *(end for match in regex.finditer(pattern, text) for end in match.span()), len(text)]
    pieces = [text[start:end] for start, end in itertools.pairwise(cuts)]
    kept = {"both": pieces, "gaps": pieces[0::2], "matches": pieces[1::2]}[keep]
    return [piece for piece in kept if piece]


def cut(text, rule):
    if rule == "none":
        return [text]
    if rule == "bert":
        text = "".join(f" {c} " if has(c, unicode.PUNCTUATION) else c for c in text)
        rule = "whitespace"
    if rule == "runs":
        runs = itertools.groupby(text, lambda c: has(c, unicode.WORD))
        text, rule = " ".join("".join(run) for _, run in runs), "whitespace"
    if rule in SEPARATED:
        return regex.findall(SEPARATED[rule], text)
    matches = regex.finditer(PATTERNS[rule], "".join(map(stand_in, text)))
    return [text[match.start() : match.end()] for match in matches]


def has(character, flag):
    return bool(unicode.flags()[ord(character)] & flag)


def stand_in(character):
    """An old character of the same classes, since the regex module's Unicode is not the tables'."""
    # U+017F, the long s, can end a contraction.
    if character.isascii() or character == "\u017f" or has(character, unicode.WHITESPACE):
        return character
    upperish, lowerish = has(character, unicode.UPPERISH), has(character, unicode.LOWERISH)
    if has(character, unicode.LETTER):
        return "字" if upperish and lowerish else "X" if upperish else "x"
    if upperish:
        return "\N{COMBINING ACUTE ACCENT}"
    return "0" if has(character, unicode.NUMBER) else "#"


def decompose(text, *, compatibility=False):
    result = []
    for character in "".join(_parts(c, compatibility) for c in text):
        at, rank = len(result), _class(character)
        while at and 0 < rank < _class(result[at - 1]):
            at -= 1
        result.insert(at, character)
    return "".join(result)


def compose(text):
    result, starter = [], None
    for character in text:
        if starter is not None:
            adjacent = starter == len(result) - 1
            unblocked = adjacent or _class(result[-1]) < _class(character)
            if unblocked and (joined := _composed(result[starter], character)):
                result[starter] = joined
                continue
        if _class(character) == 0:
            starter = len(result)
        result.append(character)
    return "".join(result)


def _parts(character, compatibility):
    if 0 <= (index := ord(character) - SYLLABLES) < 19 * 21 * 28:
        initial, vowel, final = index // (21 * 28), index // 28 % 21, index % 28
        return (
            chr(INITIALS + initial) + chr(VOWELS + vowel) + (chr(FINALS + final) if final else "")
        )
    return _decompositions(compatibility).get(character, character)


def _composed(first, second):
    initial, syllable = ord(first) - INITIALS, ord(first) - SYLLABLES
    vowel, final = ord(second) - VOWELS, ord(second) - FINALS
    if 0 <= initial < 19 and 0 <= vowel < 21:
        return chr(SYLLABLES + (initial * 21 + vowel) * 28)
    if 0 <= syllable < 19 * 21 * 28 and syllable % 28 == 0 and 0 < final < 28:
        return chr(ord(first) + final)
    return _compositions().get((first, second))


def _class(character):
    return _classes().get(ord(character), 0)


def _as_dict(keys, offsets, values):
    text = "".join(map(chr, values))
    return {chr(key): text[offsets[i] : offsets[i + 1]] for i, key in enumerate(keys)}


@functools.cache
def _lowercase():
    return _as_dict(*unicode.lowercase())


@functools.cache
def _decompositions(compatibility):
    return _as_dict(*unicode.decompositions(compatibility))


@functools.cache
def _classes():
    keys, classes = unicode.combining_classes()
    return dict(zip(keys.tolist(), classes.tolist(), strict=True))


@functools.cache
def _compositions():
    return {(chr(a), chr(b)): chr(c) for a, b, c in zip(*unicode.compositions(), strict=True)}
