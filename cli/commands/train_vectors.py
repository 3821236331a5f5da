"""`subword train-vectors`."""

import time
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import subword
from subword._util.outputs import identity

from ..shared import options
from ..shared.output import command_line, notice, say
from ..shared.targets import check_targets, open_corpus
from ..shared.vector_output import check_holds, format_of, write_vectors

if TYPE_CHECKING:
    from subword.vectors.training.epochs import EpochReport

# The model of --start-from has already decided these.
_SUBWORD_OPTIONS = ("tokenizer", "min_n", "max_n", "buckets")
_BY_SIZE = "  [default: by the size of the text]"


def _threshold(value: str) -> float | str | None:
    if value.lower() in ("auto", "none"):
        return "auto" if value.lower() == "auto" else None
    return float(value) or None


@click.command()
@options.corpus_argument
@options.output_option("Where to write the vectors.", required=True)
@options.choice(
    "--model",
    ["skipgram", "cbow"],
    "Predict a word from each neighbour, or from their mean.",
    default="skipgram",
)
@options.number("--dim", "The size of a vector.", default=100)
@options.number("--window", "The farthest context word." + _BY_SIZE)
@options.number("--epochs", "Passes over the text." + _BY_SIZE)
@options.number("--min-count", "Leave out rarer words.", default=5)
@options.number(
    "--ngram-min-count",
    "Words as common as this train their subwords, even if they are left out.  "
    "[default: 2 for a small text, unless --min-count is given]",
)
@options.choice(
    "--punctuation",
    ["split", "keep"],
    "Set it apart from the edges of words, or keep it there as fastText does.",
    default="split",
)
@options.flag("--lowercase", "Fold case, in training and in queries.")
@click.option(
    "--recenter/--no-recenter",
    default=True,
    help="Shorten the direction that all words share, if it makes them all alike.",
)
@options.number("--negatives", "Noise words for each prediction.", default=5)
@options.value("--lr", "X", "The first learning rate, which falls to zero." + _BY_SIZE, type=float)
@options.value(
    "--subsample",
    "X",
    "Thin out words more frequent than this; 'none' keeps them all, and 'auto' goes by the "
    "size of the text.",
    type=_threshold,
    default="auto",
)
@options.number("--noise-exponent", "Draw noise words by their count to this power.", default=0.5)
@options.choice(
    "--combine", ["mean", "sum"], "How a word's subword vectors make its own.", default="mean"
)
@click.option("--subwords/--no-subwords", default=True, help="Without subwords, this is word2vec.")
@options.value("--tokenizer", "MODEL", "Take subwords from this tokenizer.")
@options.revision_option
@options.number("--min-n", "The shortest n-gram, without --tokenizer." + _BY_SIZE)
@options.number("--max-n", "The longest n-gram, without --tokenizer.", default=6)
@options.number(
    "--buckets", "Hash n-grams into this many buckets, without --tokenizer.", default=2_000_000
)
@options.number("--max-words", "Hold at most N words while counting.")
@options.value(
    "--start-from", "VECTORS", "Train these vectors further. Their settings replace the defaults."
)
@options.value("--checkpoint", "FILE", "Save here as training goes; resume if FILE exists.")
@options.value("--device", "NAME", "cpu or cuda.", default="cpu")
@options.choice(
    "--backend",
    ["compiled", "torch", "triton"],
    "The trainer.  [default: compiled on the CPU, torch on a GPU]",
)
@options.seed_option
@options.threads_option
@options.reading_options
@options.progress_option
@options.flag("--verbose", "Print the loss, speed and time left of each epoch.")
def train_vectors(
    corpus: tuple[str, ...],
    output: str,
    start_from: str | None,
    revision: str | None,
    encoding: str,
    field: str | None,
    progress: bool,
    verbose: bool,
    **settings: Any,
) -> None:
    """Train word vectors on CORPUS, which has a sentence or a paragraph on each line.

    The defaults follow the size of the text. An output named .bin or .vec is in that format of
    fastText's, and any other is in our own.

    \b
    Examples:
      subword train-vectors wiki.txt -o wiki.vectors
      subword train-vectors wiki.txt -o bpe.vectors --tokenizer bpe.json --combine sum
      subword train-vectors news.txt -o both.vectors --start-from wiki.vectors --lr 0.02
    """
    from subword.formats.vectors.detect import detect
    from subword.tokenizers.loading import load
    from subword.vectors.training import train

    source = click.get_current_context().get_parameter_source
    settings = {
        name: value for name, value in settings.items() if source(name) != ParameterSource.DEFAULT
    }
    for name in _SUBWORD_OPTIONS:
        if start_from is not None and name in settings:
            flag = "--" + name.replace("_", "-")
            raise click.UsageError(f"--start-from keeps its model's subwords; leave out {flag}")
    if revision is not None and "tokenizer" not in settings:
        raise click.UsageError("--revision goes with --tokenizer.")
    checkpoint = settings.get("checkpoint")
    # Once before the corpus is opened, so that a bad -o is the first thing that is reported.
    check_targets([output, checkpoint])
    text = open_corpus(corpus, checkpoint=checkpoint, encoding=encoding, field=field)
    check_targets([output, checkpoint], [text], models=[settings.get("tokenizer")])
    start = None if start_from is None else subword.Vectors.load(start_from)
    # Vectors may be trained further in place, where the file stays in its format.
    in_place = (
        start_from is not None
        and identity(start_from) == identity(output)
        and detect(start_from) == format_of(output)
    )
    check_targets([checkpoint] if in_place else [output, checkpoint], [start_from])
    if "tokenizer" in settings:
        settings["tokenizer"] = load(settings["tokenizer"], revision=revision)
    check_holds(output, start, **settings)
    settings |= {"progress": progress, "on_epoch": _print_epoch if verbose else None}

    began = time.perf_counter()
    if start is None:
        vectors = train.train_vectors(text, **settings)
    else:
        vectors = train.train_further(start, text, **settings)
    write_vectors(vectors, output)
    say(
        f"Wrote {output}: {len(vectors):,} words, {vectors.dim} dimensions, "
        f"in {time.perf_counter() - began:,.1f} s."
    )
    _say_settings(vectors.settings)
    words = vectors.words[len(vectors) // 20 :]
    say(f"Try: {command_line('neighbors', output, next(filter(str.isalpha, words), words[0]))}")


def _say_settings(settings: dict[str, Any]) -> None:
    shown = ("epochs", "subsample", "lr", "window", "min_n", "ngram_min_count")
    flags = [
        f"--{name.replace('_', '-')} {str(settings[name]).lower()}"
        for name in shown
        if settings.get(name) is not None or name == "subsample"
    ]
    say(f"Trained with {' '.join(flags)}.")


def _print_epoch(report: "EpochReport") -> None:
    notice(
        f"epoch {report.epoch} of {report.epochs}: loss {report.loss:.3f}, "
        f"{report.words_per_second:,.0f} words/s, {report.seconds_left:,.0f} s left"
    )
