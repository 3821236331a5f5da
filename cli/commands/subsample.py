"""`subword subsample`: what the skip-gram data's subsampling does to a corpus."""

import click

from ..shared import options
from ..shared.output import notice, print_json, print_table, say
from ..shared.targets import check_targets, open_corpus

BAR_WIDTH = 24


@click.command()
@options.corpus_argument
@options.text(
    "--word words",
    "TEXT",
    "A word to count before and after. Repeat it for more.  [default: the five commonest]",
    multiple=True,
)
@options.number("--min-count", "Drop words seen less often.", default=10)
@options.value(
    "--subsample threshold",
    "T",
    "Thin out the words whose share of the text is above this.",
    default=1e-4,
)
@options.value("--plot", "FILE", "Draw the histograms to a .png, .svg or .pdf file.")
@options.seed_option
@options.reading_options
@options.threads_option
@options.progress_option
@options.json_option
def subsample(
    corpus: tuple[str, ...],
    words: tuple[str, ...],
    min_count: int,
    threshold: float,
    plot: str | None,
    seed: int,
    encoding: str,
    field: str | None,
    threads: int | None,
    progress: bool,
    as_json: bool,
) -> None:
    """Show sentence lengths and word counts before and after skip-gram subsampling.

    \b
    Example:
      subword subsample ptb.train.txt --word the --word join --plot lengths.png
    """
    from subword._util.plots import check_plot
    from subword.skipgram.report import bin_name, subsampling_report

    if plot is not None:
        check_plot(plot)
    text = open_corpus(corpus, encoding=encoding, field=field)
    check_targets([plot], [text])
    report = subsampling_report(
        text,
        min_count=min_count,
        subsample=threshold,
        seed=seed,
        threads=threads,
        progress=progress,
    )
    counts = [(word, *report.counts(word)) for word in words or report.commonest(5)]
    histogram = report.histogram()
    if as_json:
        totals = ("sentences", "words_before", "words_known", "words_after")
        bin_keys, count_keys = (
            ("shortest", "longest", "before", "after"),
            ("word", "before", "after"),
        )
        print_json(
            {
                **{name: getattr(report, name) for name in totals},
                "lengths": [dict(zip(bin_keys, row, strict=True)) for row in histogram],
                "counts": [dict(zip(count_keys, row, strict=True)) for row in counts],
            }
        )
    else:
        say(
            f"{report.sentences:,} sentences: {report.words_before:,} words, "
            f"{report.words_known:,} in the vocabulary, {report.words_after:,} after subsampling"
        )
        most = max(max(before, after) for _, _, before, after in histogram)
        rows = [
            (bin_name(low, high), before, _bar(before, most), after, _bar(after, most))
            for low, high, before, after in histogram
        ]
        say()
        print_table(["length", "before", "", "after", ""], rows, align="rrlrl")
        say()
        print_table(["word", "before", "after"], counts, align="lrr")
    if plot is not None:
        report.plot(plot)
        notice(f"Wrote {plot}.")


def _bar(value: int, most: int) -> str:
    return "█" * round(BAR_WIDTH * value / most)
