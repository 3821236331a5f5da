"""Hugging Face's decoders for SentencePiece's models. Each takes tokens and gives tokens."""

import re
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any, TypeAlias

from subword._util.checks import check_int, check_text
from subword.text.metaspace import ESCAPES, MARK, Metaspace
from subword.text.split_patterns import SplitPattern

from .patterns import from_oniguruma
from .record import Json, Unsupported, options_of, replacing
from .splitting import read_metaspace

Decoding: TypeAlias = Callable[[list[str]], list[str]]

#: The steps that change each token on its own.
BY_TOKEN = ("Replace", "Strip", "Metaspace")
KINDS = (*BY_TOKEN, "ByteFallback", "Fuse")
#: A short chain of replacements must not make a text huge.
MAX_GROWTH = 10_000

_WHOLE = re.compile(r"\\A[^|]*\\z")
_BYTE = re.compile("<0x[0-9a-fA-F]{2}>")


#: These undo `Splitting.marking_spaces`.
OWN_STEPS = [
    replacing(MARK, " "),
    {"type": "ByteFallback"},
    {"type": "Fuse"},
    {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    *(replacing(escaped, plain) for plain, escaped in reversed(ESCAPES)),
]


def compile_steps(steps: list[Json]) -> list[Decoding]:
    compiled, growth = list(map(_compile, steps)), 1
    for step in steps:
        # A pattern for a whole token matches it once, and so adds to its length at most.
        if step["type"] == "Replace" and not _WHOLE.fullmatch(step["pattern"].get("Regex", "")):
            growth *= 1 + len(step["content"])
        if growth > MAX_GROWTH:
            raise Unsupported(f"a decoder that could make a text {MAX_GROWTH:,} times as long")
    return compiled


def byte_of(token: str) -> int | None:
    return int(token[3:5], 16) if len(token) == 6 and _BYTE.fullmatch(token) else None


def _compile(step: Json) -> Decoding:
    kind = step["type"]
    if kind == "Metaspace":
        return partial(_unmark, read_metaspace(step))
    if kind == "Replace":
        return _replacement(**options_of(step, kind, pattern=None, content=None))
    if kind == "Strip":
        options = options_of(step, kind, content=None, start=0, stop=0)
        start, stop = (check_int(name, options[name]) for name in ("start", "stop"))
        return partial(_strip, check_text("content", options["content"]), start, stop)
    if kind not in KINDS:
        raise Unsupported(f"the decoder {kind!r}")
    options_of(step, kind)
    return _join_bytes if kind == "ByteFallback" else lambda tokens: ["".join(tokens)]


def _unmark(metaspace: Metaspace, tokens: list[str]) -> list[str]:
    mark, opening = metaspace.mark, metaspace.prepend != "never"
    first = [token.replace(mark, "") for token in tokens[:opening]]
    return first + [token.replace(mark, " ") for token in tokens[opening:]]


def _replacement(pattern: Any, content: Any) -> Decoding:
    check_text("content", content)
    if text := check_text("pattern", pattern.get("String", "")):
        return lambda tokens: [token.replace(text, content) for token in tokens]
    matches = SplitPattern(from_oniguruma(pattern["Regex"])).matches

    def replace(token: str) -> str:
        bounds = [0, *(bound for match in matches(token) for bound in match), len(token)]
        return content.join(token[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))

    return lambda tokens: [token and replace(token) for token in tokens]


def _strip(character: str, start: int, stop: int, tokens: list[str]) -> list[str]:
    def strip(token: str) -> str:
        token = token[:start].lstrip(character) + token[start:]
        return token[:-stop] + token[-stop:].rstrip(character) if stop else token

    return list(map(strip, tokens))


def _join_bytes(tokens: list[str]) -> list[str]:
    joined: list[str] = []
    for is_text, run in groupby(tokens, lambda token: byte_of(token) is None):
        if is_text:
            joined += run
            continue
        data = bytes(byte_of(token) or 0 for token in run)
        try:
            joined.append(data.decode())
        except UnicodeDecodeError:
            joined += "\ufffd" * len(data)
    return joined
