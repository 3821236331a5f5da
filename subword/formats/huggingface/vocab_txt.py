"""BERT's vocab.txt and GPT-2's merges.txt: a token or a merge on each line, in their order."""

import os
import re
from collections.abc import Sequence

from subword._util.files import StrPath, read_text
from subword.errors import FormatError
from subword.vocab import MAX_SIZE

# Unicode White_Space. Python's own idea of whitespace also takes U+001C to U+001F.
_WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def read_vocab_txt(path: StrPath) -> list[str]:
    """The tokens by id. Repeated lines take an id too, and so do blank ones before the end."""
    text = _read_with_lf(path).rstrip(" \t\n")
    if not text:
        raise FormatError(f"{os.fspath(path)} is empty; a vocab.txt has a token on each line")
    if text.count("\n") >= MAX_SIZE:
        raise FormatError(
            f"{os.fspath(path)} has over {MAX_SIZE:,} lines, the limit for a vocabulary; "
            "check that it is one, and not a corpus"
        )
    tokens = list(map(_token_on, text.split("\n")))
    # A spreadsheet quotes these two tokens. BERT's splitting could never give the quoted forms.
    for quoted, token in (('""""', '"'), ('","', ",")):
        if quoted in tokens and token not in tokens:
            raise FormatError(
                f"{os.fspath(path)}, line {tokens.index(quoted) + 1}, has {quoted} for {token}, as "
                "a spreadsheet writes it; edit the original in a text editor"
            )
    return tokens


def read_merges_txt(path: StrPath) -> list[str]:
    """Each merge as "a b". No token of a byte-level model holds whitespace."""
    lines = map(str.strip, _read_with_lf(path).replace("\t", " ").split("\n"))
    return [line for line in lines if line and not line.startswith("#version")]


def format_vocab_txt(tokens: Sequence[str | None]) -> str:
    r"""The text of a vocab.txt that reads back as `tokens`.

    >>> format_vocab_txt(["[UNK]", "fig", "##s"])
    '[UNK]\nfig\n##s\n'
    """
    for id, token in enumerate(tokens):
        if token is None:
            raise FormatError(f"vocab.txt can't skip an id, and no token has the id {id}")
        is_lost_at_an_end = (id == 0 and token.startswith("\ufeff")) or (
            id == len(tokens) - 1 and not token.strip(" \t")
        )
        if not _fits_a_line(token) or is_lost_at_an_end:
            raise FormatError(
                f"vocab.txt can't hold the token {token!r} (id {id}), which would not read back; "
                "export in the format 'huggingface' instead"
            )
    return "".join(f"{token}\n" for token in tokens)


def _fits_a_line(token: str) -> bool:
    return "\n" not in token and "\r" not in token and _token_on(token) == token


def _read_with_lf(path: StrPath) -> str:
    # A CRLF file that was written again in Windows' text mode has CR CR LF.
    text = read_text(path)
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text


def _token_on(line: str) -> str:
    # Published vocabularies list odd spaces such as U+2028, bare and as continuations.
    token = line.rstrip(_WHITESPACE)
    return line.rstrip(" \t\r") or line if token in ("", "##") else token
