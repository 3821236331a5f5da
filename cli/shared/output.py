"""Printing. Results go to standard output and notices to standard error.

Users' text stays text: nothing here reads markup, and control characters are shown as escapes.
"""

import json
import math
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import click

from subword.errors import without_secrets

# Control characters, line separators, the marks that reorder a line, and lone surrogates.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_TOKEN_COLOURS = ("cyan", "yellow", "green", "magenta")
_STDOUT_IS_TAKEN = "subword.stdout_is_taken"


def printable(text: object) -> str:
    r"""Text that can't move the cursor, recolour the terminal or break the line.

    >>> print(printable("a\x1b[2J\n"))
    a\x1b[2J\n
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def one_line(message: str) -> str:
    return printable(re.sub(r"\s*\n\s*", " ", message.strip()))


def say(line: object = "", *, bold: bool = False) -> None:
    """One line of a result."""
    text, context = printable(line), click.get_current_context(silent=True)
    aside = context is not None and context.meta.get(_STDOUT_IS_TAKEN, False)
    click.echo(click.style(text, bold=True) if bold and uses_colour() else text, err=aside)


def reserve_standard_output() -> None:
    """A file is written there, so what `say` prints goes to standard error."""
    click.get_current_context().meta[_STDOUT_IS_TAKEN] = True


def notice(message: str) -> None:
    """One line on standard error."""
    click.echo(one_line(without_secrets(message)), err=True)


def command_line(*words: object) -> str:
    """A command to suggest, quoted so that it can be pasted into a shell."""
    return shlex.join(["subword", *(without_secrets(str(word)) for word in words)])


def uses_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def coloured_tokens(tokens: Iterable[object]) -> str:
    """Tokens parted by spaces, in alternating colours on a terminal. Print it with click.echo."""
    shown = list(map(printable, tokens))
    if uses_colour():
        count = len(_TOKEN_COLOURS)
        shown = [click.style(text, fg=_TOKEN_COLOURS[i % count]) for i, text in enumerate(shown)]
    return " ".join(shown)


def print_json(value: Any) -> None:
    click.echo(format_json(value))


def format_json(value: Any) -> str:
    """Strict JSON, also of NumPy values, dataclasses and paths. NaN and infinity become null."""
    text = json.dumps(_plain(value), ensure_ascii=False, indent=2)
    # JSON allows these as they are, but a terminal would act on them.
    return _UNPRINTABLE.sub(lambda m: m[0] if m[0] == "\n" else f"\\u{ord(m[0]):04x}", text)


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    title: str | None = None,
    align: str | None = None,
) -> None:
    """Aligned columns, never cut to the terminal's width.

    An int gets thousands separators, a float three decimals, and None a dash. `align` has "l" or
    "r" for each column; by default, columns of figures are aligned to the right.
    """
    from rich.cells import cell_len

    body = [[_cell(value) for value in row] for row in rows]
    lines = [list(map(printable, headers)), *body]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    align = align or "".join(
        "r" if body and all(_is_figure(row[i]) for row in body) else "l" for i in range(len(widths))
    )
    if title:
        say(title, bold=True)
    for line in lines if any(headers) else body:
        cells = []
        for cell, width, side in zip(line, widths, align, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if side == "r" else cell + padding)
        say("  ".join(cells).rstrip(), bold=line is lines[0])


@contextmanager
def binary_output(path: str | None) -> Iterator[BinaryIO]:
    """Standard output for None or "-"; otherwise a file that appears only once it is whole."""
    from subword._util.files import atomic_file, file_errors

    if path is None or path == "-":
        with file_errors("write", "to standard output"):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
    else:
        with atomic_file(path) as file:
            yield file


def _cell(value: object) -> str:
    if hasattr(value, "item"):
        value = value.item()
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.3f}"
    return f"{value:,}" if type(value) is int else printable(value)


def _is_figure(cell: str) -> bool:
    return re.fullmatch(r"-?|[-+]?[0-9][0-9,.]*(%|x| [a-zA-Z/]{1,4})?", cell) is not None


def _plain(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value
