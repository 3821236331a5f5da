"""The figures of `stats` as one HTML page, with no script and nothing to fetch.

Whatever comes from a corpus, a model or a file's name goes through `_text`.
"""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

from subword._util.files import StrPath, write_text
from subword._util.outputs import check_outputs
from subword.tools.report import charts
from subword.tools.report.measuring import PERCENTILES, SampleLine, Stats
from subword.tools.report.table import character_name, each_row, figures, percentile_name, shortened

COLOURS = 5
#: Past this many files, the rest have only their rows in the table.
MAX_FILES_IN_FULL = 24
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
# Control characters but the tab, line separators, the marks that reorder a line, and surrogates.
_INVISIBLE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_TILES = {
    "tokens/word": "tokens per word",
    "bytes/token": "bytes per token",
    "whole words": "of words kept whole",
    "unknown": "of tokens unknown",
    "never used": "tokens never used",
    "Rényi": "Rényi efficiency",
}


def write_stats_page(reports: Iterable[Stats], path: StrPath) -> None:
    """Write what `stats` returned as a page: the figures, their plots, and text cut into tokens."""
    reports = list(reports)
    if not reports or not all(isinstance(report, Stats) for report in reports):
        raise TypeError("reports must be the list that stats() returns")
    models = " and ".join(_isolated(row.model) for row in each_row(reports[:1]))
    corpus = _isolated(reports[0].file) if len(reports) == 1 else f"{len(reports):,} files"
    rows = each_row(reports)
    check_outputs([path], [row.file for row in rows], models=[row.model for row in rows])
    sections = [_overview(rows)] if len(rows) > 1 else []
    for report in [report for report in reports if report.words][:MAX_FILES_IN_FULL]:
        sections += map(_details, (report, *report.compared))
        sections += (_differences(report, other) for other in report.compared)
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    body = "\n".join(f"<section>{section}</section>" for section in sections)
    write_text(
        path,
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>Tokenizer report: {_text(reports[0].model)}</title>\n"
        f"<style>\n{style}</style>\n</head>\n<body>\n"
        f"<header><h1>Tokenizer report</h1><p>{models} on {corpus}</p></header>\n"
        f"{body}\n</body>\n</html>\n",
    )


def _overview(rows: list[Stats]) -> str:
    cells = [[_isolated(row.file), _isolated(row.model), *figures(row).values()] for row in rows]
    return _table(["file", "model", *figures(rows[0])], cells, figures_from=2)


def _details(report: Stats) -> str:
    plots, shown = report.plots, figures(report)
    heading = (
        f"<h2>{_isolated(report.model)} <small>(vocabulary {report.vocab_size:,}) on "
        f"{_isolated(report.file)}: {report.words:,} words in {report.tokens:,} tokens</small></h2>"
    )
    if plots is None or not report.tokens:
        return heading
    tiles = "".join(f"<div><b>{shown[key]}</b><span>{_TILES[key]}</span></div>" for key in _TILES)
    sample = "".join(f'<p dir="auto">{"".join(_coloured(line))}</p>' for line in plots.sample)
    drawn = {
        "Tokens in a word": charts.word_lengths(plots.word_lengths),
        "Tokens in a line": charts.line_lengths(plots.line_lengths, report.length_percentiles),
        "Uses of a token, by its rank": charts.token_uses(plots.uses),
    }
    return (
        f'{heading}<div class="tiles">{tiles}</div><div class="sample">{sample}</div>'
        f"{_columns(drawn, 'plots')}{_columns(_lists(report), 'lists')}"
    )


def _lists(report: Stats) -> dict[str, str]:
    fragmented = [
        [_isolated(cut.word), _cut(cut.tokens), f"{cut.count:,}"] for cut in report.fragmented
    ]
    lengths = [
        [percentile_name(share), f"{report.length_percentiles[share]:,}"] for share in PERCENTILES
    ]
    unknown = [
        [f"{_isolated(character)} <small>{character_name(character)}</small>", f"{count:,}"]
        for character, count in report.unk_characters.items()
    ]
    never_used = (
        f"<p>{_tokens(report.never_used_tokens)}</p>" if report.never_used else _table([], [])
    )
    return {
        "The most fragmented frequent words": _table(["word", "tokens", "count"], fragmented),
        "Choosing max_length": _table(["lines held", "tokens"], lengths),
        "The first tokens never used": never_used
        + f"<h3>Unknown characters</h3>{_table(['character', 'count'], unknown)}",
    }


def _differences(first: Stats, other: Stats) -> str:
    rows = [
        [_isolated(word.word), _cut(word.tokens), _cut(word.other_tokens), f"{word.count:,}"]
        for word in other.differences
    ]
    headers = ["word", _isolated(first.model), _isolated(other.model), "count"]
    heading = f"<h2>Where they differ most <small>on {_isolated(first.file)}</small></h2>"
    return heading + _table(headers, rows)


def _coloured(line: SampleLine) -> Iterator[str]:
    """Tokens that share a character, as bytes and n-grams do, share one dotted span."""
    groups: list[tuple[int, int, list[str], bool]] = []
    for start, end, token, unknown in line.tokens:
        tokens = [token]
        while groups and (start < groups[-1][1] or start == end):
            earlier_start, earlier_end, earlier, was_unknown = groups.pop()
            start, end = min(start, earlier_start), max(end, earlier_end)
            tokens, unknown = earlier + tokens, unknown or was_unknown
        groups.append((start, end, tokens, unknown))
    position = 0
    for number, (start, end, tokens, unknown) in enumerate(groups):
        kind = ("unknown" if unknown else f"t{number % COLOURS}") + " several" * (len(tokens) > 1)
        yield _text(line.text[position:start])
        yield f'<span class="{kind}" title="{_text(" ".join(tokens))}">'
        yield f"{_text(line.text[start:end])}</span>"
        position = end
    yield _text(line.text[position:])


def _columns(parts: dict[str, str], kind: str) -> str:
    cells = "".join(f"<div><h3>{title}</h3>{part}</div>" for title, part in parts.items())
    return f'<div class="columns {kind}">{cells}</div>'


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]], figures_from: int = -1) -> str:
    """The cells are HTML already."""
    if not rows:
        return '<p class="none">None.</p>'

    def row(tag: str, cells: Sequence[str]) -> str:
        words = (f"<{tag}>{cell}</{tag}>" for cell in cells[:figures_from])
        numbers = (f'<{tag} class="figure">{cell}</{tag}>' for cell in cells[figures_from:])
        return f"<tr>{''.join([*words, *numbers])}</tr>"

    return f"<table>{row('th', headers)}{''.join(row('td', cells) for cells in rows)}</table>"


def _cut(tokens: Sequence[str]) -> str:
    return _tokens(shortened(tokens))


def _tokens(tokens: Iterable[str]) -> str:
    return "".join(
        f'<bdi class="token t{number % COLOURS}">{_text(token)}</bdi>'
        for number, token in enumerate(tokens)
    )


def _isolated(text: str) -> str:
    """So that right-to-left text can't reorder what is around it."""
    return f"<bdi>{_text(text)}</bdi>"


def _text(text: str) -> str:
    return html.escape(_INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text))
