"""The figures of `stats` as text, for the terminal and for the page."""

import unicodedata
from collections.abc import Iterable, Sequence

from subword.tools.report.measuring import Stats

MOST_TOKENS_SHOWN = 12


def each_row(reports: Iterable[Stats]) -> list[Stats]:
    """Every model on every file, a file at a time."""
    return [row for report in reports for row in (report, *report.compared)]


def figures(report: Stats) -> dict[str, str]:
    return {
        "words": f"{report.words:,}",
        "tokens": f"{report.tokens:,}",
        "tokens/word": _formatted(report.tokens_per_word, ".3f"),
        "bytes/token": _formatted(report.bytes_per_token, ".2f"),
        "whole words": _formatted(report.whole_word_rate, ".1%"),
        # A few unknown tokens must not look like none.
        "unknown": _formatted(
            report.unk_rate, ".6%" if 0 < (report.unk_rate or 0) < 5e-5 else ".2%"
        ),
        "never used": f"{report.never_used:,}",
        "Rényi": _formatted(report.renyi_efficiency, ".3f"),
    }


def shortened(tokens: Sequence[str]) -> list[str]:
    """A word's tokens, or the first of them and their number."""
    if len(tokens) <= MOST_TOKENS_SHOWN:
        return list(tokens)
    return [*tokens[: MOST_TOKENS_SHOWN - 2], f"... ({len(tokens):,} tokens)"]


def percentile_name(share: int) -> str:
    return "longest" if share == 100 else f"{share}%"


def character_name(character: str) -> str:
    """
    >>> character_name("é")
    'U+00E9 LATIN SMALL LETTER E WITH ACUTE'
    """
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def _formatted(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)
