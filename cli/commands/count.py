"""`subword count`."""

from itertools import islice
from typing import Any

import click

import subword

from ..shared import counting, options
from ..shared.lines import write_lines
from ..shared.output import format_json, notice, printable

_KINDS = {
    "bpe": "BPE",
    "byte-bpe": "ByteBPE",
    "byte-level": "ByteBPE",
    "wordpiece": "WordPiece",
    "ngram": "CharNGram",
}


@click.command()
@options.corpus_argument
@options.output_option("The file to write.  [default: standard output]")
@click.option(
    "--for",
    "kind",
    type=click.Choice(list(_KINDS), case_sensitive=False),
    default="bpe",
    show_default=True,
    help="Split words as this tokenizer does. byte-level is another name for byte-bpe.",
)
@counting.lowercase_option
@counting.normalization_option
@counting.strip_accents_option
@counting.pattern_option
@counting.buckets_option
@counting.special_tokens_option
@options.json_option
@counting.counting_options
def count(output: str | None, kind: str, as_json: bool, **arguments: Any) -> None:
    """Count words, and list them in the order first seen.

    The first line says how they were split. The trainers take the file with --counts, and learn
    from it just what they would from the text, if both get the same --special-tokens. With --counts
    here, several such files are joined.

    \b
    Example:
      subword count corpus.txt --for wordpiece --lowercase -o counts.tsv
      subword train-wordpiece --counts counts.tsv --lowercase
    """
    from subword.formats.tables import word_counts

    source, settings = counting.Counting.take_from(arguments), options.given(**arguments)
    tokenizer_class = getattr(subword, _KINDS[kind])
    counting.check_options_apply(settings, tokenizer_class, f"--for {kind}")
    counts = source.run(tokenizer_class, settings, output).unless_blank()
    splitting = counts.splitting.to_record()
    if as_json:
        lines = iter([format_json(word_counts.to_document(counts.to_dict(), splitting)), "\n"])
    else:
        lines = word_counts.format_lines(counts.words, counts.counts.tolist(), splitting)
    blocks = iter(lambda: "".join(islice(lines, 10_000)).encode(), b"")
    write_lines(blocks, output, lambda line: "\t".join(map(printable, line.split("\t"))))
    if output not in (None, "-"):
        notice(f"Wrote {output}: {len(counts):,} distinct words, {counts.counts.sum():,} in all.")
