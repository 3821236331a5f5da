"""`subword train-phrases` and `join-phrases`."""

from typing import Any

import click

from subword import tools

from ..shared import options
from ..shared.lines import is_terminal, named_file, write_lines
from ..shared.output import command_line, notice, print_json, print_table, printable
from ..shared.targets import check_targets, open_corpus


@click.command()
@options.corpus_argument
@options.output_option("The file to save the phrases in.  [default: only list them]")
@options.number("--merges", "The most phrases to learn.  [default: 2,000]")
@options.choice(
    "--score",
    ["association", "frequency", "likelihood"],
    "Take the commonest pair that belongs together, the commonest of all, or the one with the "
    "highest count over its halves' counts.  [default: association]",
)
@options.number(
    "--min-frequency",
    "Never merge a rarer pair.  [default: 5, or down to 2 in a small text; with frequency, 2; "
    "with likelihood, 5 per million words]",
)
@options.flag("--lowercase", "Lower the case, also of the joined text.")
@options.text("--delimiter", "CHAR", "What joins the words.  [default: _]")
@options.value(
    "--top",
    "N",
    "List only the first N.  [default: 30 with -o, but all in JSON]",
    type=click.IntRange(min=0),
)
@options.json_option
@options.reading_options
@options.threads_option
@options.progress_option
def train_phrases(
    corpus: tuple[str, ...],
    output: str | None,
    top: int | None,
    as_json: bool,
    encoding: str,
    field: str | None,
    **settings: Any,
) -> None:
    """Learn phrases such as 'new york', by merging neighbouring words. A line is a sentence.

    \b
    Example:
      subword train-phrases corpus.txt -o phrases.json
      subword join-phrases phrases.json corpus.txt -o joined.txt
      subword train-vectors joined.txt -o vectors
    """
    text = open_corpus(corpus, encoding=encoding, field=field)
    check_targets([output], [text])
    phrases = tools.train_phrases(text, **options.given(**settings))
    if output is not None:
        phrases.save(output, overwrite=options.is_forced())
    if top is None and output is not None and not as_json:
        top = 30
    listed = list(phrases.counts.items())[:top]
    if as_json:
        print_json([{"phrase": phrase, "count": count} for phrase, count in listed])
    elif listed:
        print_table(["count", "phrase"], [row[::-1] for row in listed], align="rl")
    if not len(phrases):
        notice(
            "No two words occur together often enough; add text, lower --min-frequency, or use "
            "--score frequency."
        )
    if output is None:
        notice("Nothing was saved; to keep these phrases, add -o phrases.json.")
    else:
        joining = command_line("join-phrases", output, *corpus, "-o", "joined.txt")
        notice(f"Wrote {output}: {len(phrases):,} phrases. Next: {joining}")


@click.command()
@click.argument("phrases")
@options.corpus_argument
@options.output_option("The file to write.  [default: standard output]")
@options.reading_options
@options.threads_option
@options.progress_option
def join_phrases(
    phrases: str,
    corpus: tuple[str, ...],
    output: str | None,
    encoding: str,
    field: str | None,
    threads: int | None,
    progress: bool,
) -> None:
    """Write a corpus with each phrase as one word, such as new_york, to train vectors on.

    \b
    Example:
      subword join-phrases phrases.json corpus.txt -o joined.txt
    """
    text = open_corpus(corpus, encoding=encoding, field=field)
    check_targets([named_file(output)], [phrases, text])
    shows_progress = progress and not is_terminal(output)
    blocks = tools.Phrases.load(phrases).joined_blocks(text, threads, shows_progress)
    write_lines(blocks, output, printable)
