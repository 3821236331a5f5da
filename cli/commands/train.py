"""`subword count`, and the commands that train a tokenizer."""

import os
import warnings
from collections.abc import Callable
from itertools import islice
from typing import Any

import click

import subword

from ..shared import counting, options
from ..shared.lines import write_lines
from ..shared.output import command_line, format_json, notice, printable, say

_KINDS = {
    "bpe": "BPE",
    "byte-bpe": "ByteBPE",
    "byte-level": "ByteBPE",
    "wordpiece": "WordPiece",
    "unigram": "Unigram",
    "ngram": "CharNGram",
}


def _output(default: str) -> Callable[[options.F], options.F]:
    return options.output_option(f"The file to write.  [default: {default}, or a name not taken]")


_byte_fallback_option = options.flag(
    "--byte-fallback", "Spell unknown characters as bytes.", default=None
)


def _first_tokens_options(unused: int) -> Callable[[options.F], options.F]:
    return options.stacked(
        counting.special_tokens_option,
        options.number("--unused", f"Slots to keep free for `add-words`.  [default: {unused}]"),
        options.text("--alphabet", "TEXT", "Characters to include even if unseen."),
        options.number("--max-alphabet", "Keep only the N commonest characters."),
        counting.lowercase_option,
        counting.normalization_option,
    )


def _merge_options(unused: int) -> Callable[[options.F], options.F]:
    # No option has a default here, so that the library's are the only ones.
    return options.stacked(
        options.number("--vocab-size", "How many tokens in all."),
        options.number("--merges", "How many merges, in place of --vocab-size.  [default: 8,000]"),
        options.number("--min-frequency", "Never merge a rarer pair.  [default: 2]"),
        options.choice(
            "--tie-break",
            ["first-seen", "lowest-id"],
            "Which of two equally good pairs goes first.  [default: first-seen]",
        ),
        _first_tokens_options(unused),
        options.flag("--trace", "Show each merge, its count and its rivals."),
    )


@click.command()
@options.corpus_argument
@_output("bpe.json")
@_merge_options(unused=0)
@options.text("--end-of-word", "MARKER", "The symbol that ends a word; '' for none.  [default: _]")
@_byte_fallback_option
@options.choice(
    "--segmentation", ["merge-order", "longest-match"], "How a word is cut.  [default: merge-order]"
)
@options.flag("--byte-level", "Merge bytes, as GPT-2 does: no text is lost.")
@counting.pattern_option
@options.number("--max-token-length", "Byte level: the most bytes in a token.")
@options.text("--template", "TEXT", "Byte level: the special tokens around a text, as '<s> $A'.")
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
@options.choice(
    "--score",
    ["frequency", "likelihood"],
    "Rank a pair by its count, or by that over its halves' counts.  [default: frequency]",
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
@_output("unigram.json")
@options.number("--vocab-size", "How many tokens in all.  [default: 8,000]")
@options.number("--max-token-length", "The most characters in a piece.  [default: 16]")
@options.number("--min-frequency", "No rarer string becomes a piece.  [default: 2]")
@_first_tokens_options(unused=0)
@_byte_fallback_option
@counting.counting_options
def train_unigram(**arguments: Any) -> None:
    """Train a Unigram model: pieces with probabilities, and the likeliest cut of each word.

    CORPUS is one or more files, folders, globs or URLs, or - for standard input. An output whose
    name ends in .model is written in SentencePiece's format.

    \b
    Example:
      subword train-unigram corpus.txt --vocab-size 32000 --byte-fallback -o tok.json
    """
    is_theirs = (arguments["output"] or "").lower().endswith(".model")
    _train(subword.Unigram, "unigram", "Unigram", arguments, "sentencepiece" if is_theirs else None)


@click.command()
@options.corpus_argument
@_output("ngram.json")
@options.number("--min-n", "The shortest n-gram, counting < and >.  [default: 3]")
@options.number("--max-n", "The longest n-gram.  [default: 6]")
@options.number("--min-count", "Leave out rarer words.  [default: 1]")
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


def _train(
    kind: Any, stem: str, name: str, arguments: dict[str, Any], format: str | None = None
) -> None:
    source = counting.Counting.take_from(arguments)
    output = arguments.pop("output") or _free_name(stem)
    if output == "-":
        raise click.UsageError("A tokenizer is saved to a file; give -o a name.")
    trace = arguments.pop("trace", False)
    settings = options.given(**arguments, on_merge=_show_merge if trace else None)
    counting.check_options_apply(settings, kind, name)
    if "vocab_size" in settings and "merges" in settings:
        raise click.UsageError("Give --vocab-size or --merges, not both: each fixes the other.")
    if format:
        _check_format_holds(format, kind, settings)

    counts = source.run(kind, settings, output)
    tokenizer = kind.train_from_counts(
        counts, threads=source.threads, progress=source.progress and not trace, **settings
    )
    if format:
        tokenizer.export(output, format=format, overwrite=options.is_forced())
    else:
        tokenizer.save(output, overwrite=options.is_forced())

    tokens, merges = len(tokenizer.vocab), len(tokenizer.lineage().merges)
    size = f"{tokens:,} tokens" + (f" ({merges:,} merges)" if merges else "")
    if buckets := settings.get("buckets"):
        size = f"{tokens:,} words and {buckets:,} buckets"
    say(f"Wrote {output}: {kind.__name__}, {size}, from {counts.counts.sum():,} words.")
    say(f"Next: {command_line('encode', output, 'your text here')}")


def _check_format_holds(format: str, kind: Any, settings: dict[str, Any]) -> None:
    """Fail now, and not after the training: export a model of one word with the same settings."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        trial = kind.train_from_counts({"a": 2}, **settings)
        trial.export(os.path.join(folder, "trial"), format=format)


def _free_name(stem: str) -> str:
    """A file that the user did not name is never replaced."""
    name, number = f"{stem}.json", 1
    while os.path.lexists(name):
        number += 1
        name = f"{stem}-{number}.json"
    return name


def _show_merge(step: "subword.MergeStep") -> None:
    rivals = ", ".join(f"{left} {right} ({count:,})" for (left, right), count in step.rivals)
    merge = f"{step.number:>4}. {' '.join(step.pair)} -> {step.token} ({step.count:,})"
    say(f"{merge:<36} rivals: {rivals}" if rivals else merge)
    if step.words is not None:
        say(" " * 6 + " | ".join(f"{' '.join(word)} x{count:,}" for word, count in step.words))


@click.command()
@options.corpus_argument
@options.output_option("The file to write.  [default: standard output]")
@options.choice(
    "--for kind",
    list(_KINDS),
    "Split words as this tokenizer does. byte-level is another name for byte-bpe.",
    default="bpe",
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
    borders = tokenizer_class.training_options(**settings).special_tokens
    header = (counts.splitting.to_record(), borders)
    if as_json:
        lines = iter([format_json(word_counts.to_document(counts.to_dict(), *header)), "\n"])
    else:
        lines = word_counts.format_lines(counts.words, counts.counts.tolist(), *header)
    blocks = iter(lambda: "".join(islice(lines, 10_000)).encode(), b"")
    write_lines(blocks, output, lambda line: "\t".join(map(printable, line.split("\t"))))
    if output not in (None, "-"):
        notice(f"Wrote {output}: {len(counts):,} distinct words, {counts.counts.sum():,} in all.")
