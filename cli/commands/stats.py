"""`subword stats`."""

from typing import Any

import click

from subword import tools

from ..shared import options
from ..shared.output import notice, print_json, print_table, say
from ..shared.targets import check_targets, open_corpus


@click.command()
@options.model_argument
@options.corpus_argument
@options.value("--compare", "OTHER", "A model to set beside it. Repeat it for more.", multiple=True)
@options.value("--html", "FILE", "Also write a page with plots and coloured text.")
@options.force_option
@options.number("--top", "The length of each list.", default=10)
@options.json_option
@options.loading_options
@options.reading_options
@options.threads_option
@options.progress_option
def stats(
    model: str,
    corpus: tuple[str, ...],
    compare: tuple[str, ...],
    html: str | None,
    top: int,
    as_json: bool,
    encoding: str,
    field: str | None,
    threads: int | None,
    progress: bool,
    **loading: Any,
) -> None:
    """Measure how well a tokenizer fits each file of a corpus.

    A word is what whitespace parts, and each line or record is encoded alone.

    \b
    Examples:
      subword stats tok.json en.txt de.txt
      subword stats tok.json corpus.txt --compare gpt2 --html report.html
    """
    text = open_corpus(corpus, encoding=encoding, field=field)
    check_targets([html], [text], models=[model, *compare])
    reports = tools.stats(
        options.load_tokenizer(model, **loading),
        text,
        compare=[options.load_tokenizer(other) for other in compare],
        names=[model, *compare],
        top=top,
        threads=threads,
        progress=progress,
    )
    if html is not None:
        tools.write_stats_page(reports, html)
        notice(f"Wrote {html}.")
    if as_json:
        print_json([report.to_dict() for report in reports])
        return
    _print_figures(reports)
    for report in reports:
        for row in (report, *report.compared):
            _print_lists(row, row.file + (f", {row.model}" if compare else ""))
        for other in report.compared:
            _print_differences(report, other)


def _print_figures(reports: "list[tools.Stats]") -> None:
    from subword.tools.report.measuring import PERCENTILES
    from subword.tools.report.table import each_row, figures, percentile_name

    rows = each_row(reports)
    keys = ["file", "model"] if reports[0].compared else ["file"]
    labelled = [([getattr(row, key) for key in keys], row) for row in rows]
    print_table(
        [*keys, *figures(rows[0])], [[*label, *figures(row).values()] for label, row in labelled]
    )
    say()
    print_table(
        [*keys, "lines", *map(percentile_name, PERCENTILES)],
        [[*label, r.lines, *map(r.length_percentiles.get, PERCENTILES)] for label, r in labelled],
        title="Tokens in a line: the max_length that holds each share of the lines",
    )


def _print_lists(report: "tools.Stats", where: str) -> None:
    from subword.tools.report.table import character_name

    if report.fragmented:
        say()
        print_table(
            ["count", "word", "tokens"],
            [(cut.count, cut.word, _cut(cut.tokens)) for cut in report.fragmented],
            title=f"The most fragmented frequent words ({where})",
            align="rll",
        )
    if report.unk_characters:
        say()
        print_table(
            ["count", "character", "name"],
            [(n, letter, character_name(letter)) for letter, n in report.unk_characters.items()],
            title=f"Unknown characters ({where})",
            align="rll",
        )
    if report.never_used_tokens and report.words:
        say()
        say(
            f"Never used: {report.never_used:,} of {report.vocab_size:,} tokens ({where})",
            bold=True,
        )
        more = report.never_used > len(report.never_used_tokens)
        say(" ".join(report.never_used_tokens) + " ..." * more)


def _print_differences(first: "tools.Stats", other: "tools.Stats") -> None:
    if other.differences:
        say()
        print_table(
            ["count", "word", first.model, other.model],
            [
                (word.count, word.word, _cut(word.tokens), _cut(word.other_tokens))
                for word in other.differences
            ],
            title=f"Where the models differ most ({first.file})",
            align="rlll",
        )


def _cut(tokens: tuple[str, ...]) -> str:
    from subword.tools.report.table import shortened

    return " ".join(shortened(tokens))
