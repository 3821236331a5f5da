"""`subword train-bpe`, `train-wordpiece` and `train-ngram`."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import subword

from ..shared import counting, options
from ..shared.options import F
from ..shared.output import command_line, say

if TYPE_CHECKING:
    from subword.tokenizers.training.merge_trainer import MergeStep


def _number(flag: str, help: str) -> Callable[[F], F]:
    return click.option(flag, type=int, metavar="N", help=help)


def _output(default: str) -> Callable[[F], F]:
    return options.output_option(f"The file to write.  [default: {default}, or a name not taken]")


def _merge_options(unused: int) -> Callable[[F], F]:
    # No option has a default here, so that the library's are the only ones.
    return options.stacked(
        _number("--vocab-size", "How many tokens in all."),
        _number("--merges", "How many merges, in place of --vocab-size.  [default: 8,000]"),
        _number("--min-frequency", "Never merge a rarer pair.  [default: 2]"),
        click.option(
            "--tie-break",
            type=click.Choice(["first-seen", "lowest-id"]),
            help="Which of two equally good pairs goes first.  [default: first-seen]",
        ),
        counting.special_tokens_option,
        _number("--unused", f"Slots to keep free for `add-words`.  [default: {unused}]"),
        click.option("--alphabet", type=options.TEXT, help="Characters to include even if unseen."),
        _number("--max-alphabet", "Keep only the N commonest characters."),
        counting.lowercase_option,
        counting.normalization_option,
        click.option("--trace", is_flag=True, help="Show each merge, its count and its rivals."),
    )


@click.command()
@options.corpus_argument
@_output("bpe.json")
@_merge_options(unused=0)
@click.option(
    "--end-of-word",
    type=options.TEXT,
    metavar="MARKER",
    help="The symbol that ends a word; '' for none.  [default: _]",
)
@click.option(
    "--byte-fallback", is_flag=True, default=None, help="Spell unknown characters as bytes."
)
@click.option(
    "--segmentation",
    type=click.Choice(["merge-order", "longest-match"]),
    help="How a word is cut.  [default: merge-order]",
)
@click.option("--byte-level", is_flag=True, help="Merge bytes, as GPT-2 does: no text is lost.")
@counting.pattern_option
@counting.counting_options
def train_bpe(byte_level: bool, **arguments: Any) -> None:
    """Train byte pair encoding: merge the commonest pair of symbols, again and again.

    CORPUS is one or more files, folders, globs or URLs, or - for standard input.

    \b
    Examples:
      subword train-bpe corpus.txt
      subword train-bpe 'texts/*.gz' --byte-level --vocab-size 32000 -o tok.json
    """
    if byte_level:
        _train(subword.ByteBPE, "byte-bpe", "BPE with --byte-level", arguments)
    else:
        _train(subword.BPE, "bpe", "BPE without --byte-level", arguments)


@click.command()
@options.corpus_argument
@_output("wordpiece.json")
@_merge_options(unused=100)
@counting.strip_accents_option
@click.option(
    "--score",
    type=click.Choice(["frequency", "likelihood"]),
    help="Rank a pair by its count, or by that over its halves' counts.  [default: frequency]",
)
@counting.counting_options
def train_wordpiece(**arguments: Any) -> None:
    """Train a WordPiece vocabulary, with BERT's splitting, special tokens and ## pieces.

    CORPUS is one or more files, folders, globs or URLs, or - for standard input.

    \b
    Example:
      subword train-wordpiece corpus.txt --vocab-size 30000 --lowercase -o tok.json
    """
    _train(subword.WordPiece, "wordpiece", "WordPiece", arguments)


@click.command()
@options.corpus_argument
@_output("ngram.json")
@_number("--min-n", "The shortest n-gram, counting < and >.  [default: 3]")
@_number("--max-n", "The longest n-gram.  [default: 6]")
@_number("--min-count", "Leave out rarer words.  [default: 1]")
@counting.buckets_option
@counting.lowercase_option
@counting.normalization_option
@counting.counting_options
def train_ngram(**arguments: Any) -> None:
    """Collect the character n-grams of every word, as fastText does.

    CORPUS is one or more files, folders, globs or URLs, or - for standard input.

    \b
    Example:
      subword train-ngram corpus.txt --min-count 5 -o ngrams.json
    """
    _train(subword.CharNGram, "ngram", "n-grams", arguments)


def _train(kind: Any, stem: str, name: str, arguments: dict[str, Any]) -> None:
    source = counting.Counting.take_from(arguments)
    output = arguments.pop("output") or _free_name(stem)
    if output == "-":
        raise click.UsageError("A tokenizer is saved to a file; give -o a name.")
    trace = arguments.pop("trace", False)
    settings = options.given(**arguments, on_merge=_show_merge if trace else None)
    counting.check_options_apply(settings, kind, name)
    if "vocab_size" in settings and "merges" in settings:
        raise click.UsageError("Give --vocab-size or --merges, not both: each fixes the other.")

    counts = source.run(kind, settings, output)
    tokenizer = kind.train_from_counts(counts, progress=source.progress and not trace, **settings)
    tokenizer.save(output, overwrite=options.is_forced())

    tokens, merges = len(tokenizer.vocab), len(tokenizer.lineage().merges)
    size = f"{tokens:,} tokens" + (f" ({merges:,} merges)" if merges else "")
    if buckets := settings.get("buckets"):
        size = f"{tokens:,} words and {buckets:,} buckets"
    say(f"Wrote {output}: {kind.__name__}, {size}, from {counts.counts.sum():,} words.")
    say(f"Next: {command_line('encode', output, 'your text here')}")


def _free_name(stem: str) -> str:
    """A file that the user did not name is never replaced."""
    name, number = f"{stem}.json", 1
    while os.path.lexists(name):
        number += 1
        name = f"{stem}-{number}.json"
    return name


def _show_merge(step: "MergeStep") -> None:
    rivals = ", ".join(f"{left} {right} ({count:,})" for (left, right), count in step.rivals)
    merge = f"{step.number:>4}. {' '.join(step.pair)} -> {step.token} ({step.count:,})"
    say(f"{merge:<36} rivals: {rivals}" if rivals else merge)
    if step.words is not None:
        say(" " * 6 + " | ".join(f"{' '.join(word)} x{count:,}" for word, count in step.words))
