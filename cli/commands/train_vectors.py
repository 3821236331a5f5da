"""`subword train-vectors`."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..shared.options import (
    F,
    corpus_argument,
    output_option,
    progress_option,
    reading_options,
    revision_option,
    seed_option,
    threads_option,
)
from ..shared.output import command_line, notice, say
from ..shared.targets import check_targets, open_corpus
from ..shared.vector_output import check_holds, format_of, write_vectors

if TYPE_CHECKING:
    from subword.vectors.training.epochs import EpochReport

# The model of --start-from has already decided these.
_SUBWORD_OPTIONS = ("tokenizer", "min_n", "max_n", "buckets")


def _number(flag: str, default: float, help: str) -> Callable[[F], F]:
    metavar = "N" if isinstance(default, int) else "X"
    return click.option(flag, default=default, show_default=True, metavar=metavar, help=help)


def _choice(flag: str, choices: list[str], help: str) -> Callable[[F], F]:
    kind = click.Choice(choices)
    return click.option(flag, type=kind, default=choices[0], show_default=True, help=help)


def _threshold(value: str) -> float | None:
    return None if value.lower() == "none" else float(value) or None


@click.command()
@corpus_argument
@output_option("Where to write the vectors.", required=True)
@_choice("--model", ["skipgram", "cbow"], "Predict a word from each neighbour, or from their mean.")
@_number("--dim", 100, "The size of a vector.")
@_number("--window", 5, "The farthest context word.")
@_number("--epochs", 5, "Passes over the text.")
@_number("--min-count", 5, "Leave out rarer words.")
@_number("--negatives", 5, "Noise words for each prediction.")
@_number("--lr", 0.05, "The first learning rate. It falls evenly to zero.")
@click.option(
    "--subsample",
    type=_threshold,
    default="0.0001",
    show_default=True,
    metavar="X",
    help="Thin out words more frequent than this; 'none' keeps them all.",
)
@_number("--noise-exponent", 0.5, "Draw noise words by their count to this power.")
@_choice("--combine", ["mean", "sum"], "How a word's subword vectors make its own.")
@click.option("--subwords/--no-subwords", default=True, help="Without subwords, this is word2vec.")
@click.option("--tokenizer", metavar="MODEL", help="Take subwords from this tokenizer.")
@revision_option
@_number("--min-n", 3, "The shortest n-gram, without --tokenizer.")
@_number("--max-n", 6, "The longest n-gram, without --tokenizer.")
@_number("--buckets", 2_000_000, "Hash n-grams into this many buckets, without --tokenizer.")
@click.option("--max-words", type=int, metavar="N", help="Hold at most N words while counting.")
@click.option(
    "--start-from",
    metavar="VECTORS",
    help="Train these vectors further. Their settings replace the defaults.",
)
@click.option(
    "--checkpoint", metavar="FILE", help="Save here as training goes; resume if FILE exists."
)
@click.option("--device", default="cpu", show_default=True, metavar="NAME", help="cpu or cuda.")
@click.option(
    "--backend",
    type=click.Choice(["compiled", "torch", "triton"]),
    help="The trainer.  [default: compiled on the CPU, torch on a GPU]",
)
@seed_option
@threads_option
@reading_options
@progress_option
@click.option("--verbose", is_flag=True, help="Print the loss, speed and time left of each epoch.")
def train_vectors(
    corpus: tuple[str, ...],
    output: str,
    start_from: str | None,
    revision: str | None,
    encoding: str,
    field: str | None,
    progress: bool,
    verbose: bool,
    **options: Any,
) -> None:
    """Train word vectors on CORPUS, which has a sentence or a paragraph on each line.

    The defaults are fastText's. An output named .bin or .vec is in that format of fastText's,
    and any other is in our own.

    \b
    Examples:
      subword train-vectors wiki.txt -o wiki.vectors
      subword train-vectors wiki.txt -o bpe.vectors --tokenizer bpe.json --combine sum
      subword train-vectors news.txt -o both.vectors --start-from wiki.vectors --lr 0.02
    """
    from subword._util.outputs import identity
    from subword.formats.vectors.detect import detect
    from subword.tokenizers.loading import load
    from subword.vectors import Vectors
    from subword.vectors.training import train

    source = click.get_current_context().get_parameter_source
    options = {
        name: value for name, value in options.items() if source(name) != ParameterSource.DEFAULT
    }
    for name in _SUBWORD_OPTIONS:
        if start_from is not None and name in options:
            flag = "--" + name.replace("_", "-")
            raise click.UsageError(f"--start-from keeps its model's subwords; leave out {flag}")
    if revision is not None and "tokenizer" not in options:
        raise click.UsageError("--revision goes with --tokenizer.")
    checkpoint = options.get("checkpoint")
    # Once before the corpus is opened, so that a bad -o is the first thing that is reported.
    check_targets([output, checkpoint])
    text = open_corpus(corpus, checkpoint=checkpoint, encoding=encoding, field=field)
    check_targets([output, checkpoint], [text], models=[options.get("tokenizer")])
    start = None if start_from is None else Vectors.load(start_from)
    # Vectors may be trained further in place, where the file stays in its format.
    in_place = (
        start_from is not None
        and identity(start_from) == identity(output)
        and detect(start_from) == format_of(output)
    )
    check_targets([checkpoint] if in_place else [output, checkpoint], [start_from])
    if "tokenizer" in options:
        options["tokenizer"] = load(options["tokenizer"], revision=revision)
    check_holds(output, start, **options)
    options |= {"progress": progress, "on_epoch": _print_epoch if verbose else None}

    began = time.perf_counter()
    if start is None:
        vectors = train.train_vectors(text, **options)
    else:
        vectors = train.train_further(start, text, **options)
    write_vectors(vectors, output)
    say(
        f"Wrote {output}: {len(vectors):,} words, {vectors.dim} dimensions, "
        f"in {time.perf_counter() - began:,.1f} s."
    )
    say(f"Try: {command_line('neighbors', output, vectors.words[len(vectors) // 20])}")


def _print_epoch(report: "EpochReport") -> None:
    notice(
        f"epoch {report.epoch} of {report.epochs}: loss {report.loss:.3f}, "
        f"{report.words_per_second:,.0f} words/s, {report.seconds_left:,.0f} s left"
    )
