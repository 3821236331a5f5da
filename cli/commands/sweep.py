"""`subword sweep`."""

from typing import Any

import click

from subword import tools

from ..shared import counting, options
from ..shared.output import command_line, notice, print_json, print_table, say
from ..shared.targets import check_targets, open_corpus

BAR_WIDTH = 30


def _parse_sizes(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    try:
        return [int(size) for size in " ".join(given).replace(",", " ").split()] if given else None
    except ValueError:
        raise click.BadParameter("give numbers parted by commas, such as 1000,4000") from None


@click.command()
@options.corpus_argument
@options.choice(
    "--kind", ["bpe", "byte-bpe", "wordpiece", "unigram"], "The model to train.", default="bpe"
)
@options.number("--vocab-size", "The largest size.  [default: 32,000]")
@options.value(
    "--sizes",
    "N,N,...",
    "Just these sizes, in place of --vocab-size.",
    multiple=True,
    callback=_parse_sizes,
)
@options.value(
    "--held-out",
    "FILE",
    "The text to measure on.  [default: a tenth of CORPUS, set aside]",
    multiple=True,
)
@options.value("--plot", "FILE", "Draw the curve to a .png, .svg or .pdf file.")
@options.output_option("Save the largest model, which `truncate` cuts to any of the sizes.")
@options.number("--min-frequency", "Never merge a rarer pair.")
@options.number("--max-alphabet", "Keep the N commonest characters.")
@options.flag("--byte-fallback", "Spell unknown characters as bytes.", default=None)
@counting.lowercase_option
@counting.normalization_option
@counting.strip_accents_option
@counting.pattern_option
@options.json_option
@options.reading_options
@options.threads_option
@options.progress_option
def sweep(
    corpus: tuple[str, ...],
    kind: str,
    sizes: list[int] | None,
    held_out: tuple[str, ...],
    plot: str | None,
    output: str | None,
    as_json: bool,
    encoding: str,
    field: str | None,
    threads: int | None,
    progress: bool,
    **training: Any,
) -> None:
    """Train once, and show how short held-out text gets at each vocabulary size.

    \b
    Examples:
      subword sweep corpus.txt --plot sizes.png
      subword sweep corpus.txt --kind byte-bpe --sizes 8000,16000,32000,64000 -o tok.json
    """
    from subword._util.plots import check_plot
    from subword.tools import sweeping

    settings = options.given(**training)
    counting.check_options_apply(settings, sweeping.KINDS[kind], f"--kind {kind}")
    text = open_corpus(corpus, encoding=encoding, field=field)
    held = open_corpus(held_out, encoding=encoding, field=field) if held_out else None
    check_targets([plot, output], [text, held])
    if plot is not None:
        check_plot(plot)
    result = sweeping.sweep(
        text,
        kind=kind,
        sizes=sizes,
        held_out=held,
        threads=threads,
        progress=progress,
        **settings,
    )
    if as_json:
        print_json(result.rows)
    else:
        _print_curve(result)
    if plot is not None:
        result.plot(plot)
        notice(f"Wrote {plot}.")
    if output is not None:
        result.tokenizer.save(output, overwrite=options.is_forced())
        size = result.flattens_at or result.rows[0].vocab_size
        cut = command_line("truncate", output, "--vocab-size", size, "-o", "smaller.json")
        notice(f"Wrote {output}. For a smaller size: {cut}")


def _print_curve(result: "tools.Sweep") -> None:
    print_table(
        ["size", "tokens", "tokens/word", "bytes/token", "1,000 more save", ""],
        [
            (
                row.vocab_size,
                row.tokens,
                row.tokens_per_word,
                f"{row.bytes_per_token:.2f}",
                None if row.saving is None else f"{row.saving:.2%}",
                "█" * round(BAR_WIDTH * row.tokens / result.rows[0].tokens) + " ◀" * row.flattens,
            )
            for row in result.rows
        ],
        title=f"Held-out text: {result.words:,} words, {result.bytes:,} bytes",
        align="rrrrrl",
    )
    say()
    if result.flattens_at is not None:
        say(
            f"The returns flatten at {result.flattens_at:,}: from there on, 1,000 more tokens "
            "shorten the text by less than 1%."
        )
    elif len(result.rows) > 1:
        say(
            f"The returns do not flatten up to {result.rows[-1].vocab_size:,}: 1,000 more tokens "
            "still shorten the text by 1% or more."
        )
