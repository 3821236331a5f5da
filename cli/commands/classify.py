"""`subword train-classifier` and `classify`."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import click

from ..shared import options
from ..shared.labelled import (
    check_classifier_name,
    label_options,
    open_examples,
    ranking_options,
)
from ..shared.lines import file_options, named_file, open_lines, pacing, write_lines
from ..shared.output import command_line, print_json, printable, say
from ..shared.targets import check_targets

#: Labels with their probabilities, or words with their shares.
Ranked = list[tuple[Any, float]]

_SHOWN_WORDS = 5
# Where a spreadsheet would start a formula: in a cell, or after what it may take for a cell's end.
# A number such as -1, or a bare sign, is none.
_FORMULA = re.compile(r'(?:^|(?<=[,;]))(?=["\s]*[=+@＝＋＠－−-]\W*\w)(?![-+][0-9.]+$)')


def _class_weight(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    if values in ((), ("balanced",)):
        return values[0] if values else None
    try:
        return {label: float(weight) for label, weight in (each.rsplit("=", 1) for each in values)}
    except ValueError:
        raise click.BadParameter("give balanced, or a label and a number, as in spam=5") from None


@click.command("train-classifier")
@options.corpus_argument
@options.output_option("Where to write the classifier.", default="model.classifier")
@options.reading_options
@label_options
@options.text(
    "--class-weight",
    "LABEL=N",
    "Count a label's texts N times; repeat it for more. Or balanced, to even out all labels.",
    multiple=True,
    callback=_class_weight,
)
@options.number("--epochs", "Passes over the texts.", default=5)
@options.seed_option
@options.threads_option
@options.progress_option
@options.json_option
def train_classifier(
    corpus: tuple[str, ...],
    output: str,
    encoding: str,
    field: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train a text classifier, on raw text in any script.

    CORPUS is in fastText's format, with __label__NAME on each line, or is CSV, TSV, JSON Lines or
    Parquet. A text may have several labels, and the order of the texts does not matter.

    \b
    Examples:
      subword train-classifier train.txt -o model.classifier
      subword train-classifier reviews.csv --field review --label-field stars
    """
    from subword.classify import training

    check_classifier_name(output)
    examples = open_examples(corpus, field, settings["label_field"], encoding)
    check_targets([output], [examples])
    classifier = training.train_classifier(examples, **settings)
    classifier.save(output, overwrite=options.is_forced())
    trained = classifier.settings
    if as_json:
        print_json({"output": output, "labels": classifier.labels, **trained})
        return
    say(f"Learned {len(classifier.labels):,} labels from {trained['examples']:,} texts.")
    if trained["held_out"]:
        say(
            f"On {trained['held_out']:,} held-out texts, the best label was right for "
            f"{trained['held_out_precision']:.1%}, with a calibration error of "
            f"{trained['calibration_error']:.3f}."
        )
    else:
        say("The texts are too few to hold any out, so the probabilities are only a guess.")
    size = f" ({os.path.getsize(output) / 1e6:,.1f} MB)" if os.path.isfile(output) else ""
    say(f"Wrote {output}{size}")
    say(f"Next: {command_line('classify', output, 'some text')}")


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1, type=options.TEXT)
@file_options
@options.reading_options
@ranking_options
@options.flag("--explain", "Add the words that carry the best label.")
@options.threads_option
@options.json_option
def classify(
    model: str,
    text: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    encoding: str,
    field: str | None,
    explain: bool,
    as_json: bool,
    **ranking: Any,
) -> None:
    """Give texts their labels, each followed by its probability, all parted by tabs.

    MODEL is one of our classifiers, or a supervised fastText .bin or .ftz. Each TEXT, line or
    record that comes in is one line going out. A __label__NAME in it is passed over. An output
    named .csv, .json or .jsonl is written in that form.

    \b
    Examples:
      subword classify lid.176.ftz "Bonjour le monde" -k 2
      subword classify model.classifier -i reviews.csv --field review -o labels.tsv
    """
    from subword.classify.classifier import Classifier
    from subword.classify.examples import without_labels
    from subword.text.cuts import line_cut

    corpus = open_lines(text, inputs, encoding, field)
    check_targets([named_file(output)], [corpus, model])
    classifier, promptly = Classifier.load(model), pacing(corpus, output, None, False)["promptly"]
    # A bad option is found even with no text.
    classifier.predict_batch([], **ranking)

    suffix = os.path.splitext(output or "")[1].lower()
    as_list = suffix != ".jsonl" and (as_json or suffix == ".json")
    write = _as_json if as_list or suffix == ".jsonl" else _as_csv if suffix == ".csv" else _as_tsv

    def line(text: str, found: Ranked) -> str:
        return write(found, (classifier.explain(text) if found else []) if explain else None)

    def blocks() -> Iterator[str]:
        opening = "[\n"
        for chunk in corpus.chunks(line_cut, promptly=promptly):
            texts = list(map(without_labels, chunk.texts()))
            lines = list(map(line, texts, classifier.predict_batch(texts, **ranking)))
            yield opening + ",\n".join(lines) if as_list else "\n".join(lines) + "\n"
            opening = ",\n"
        if as_list:
            yield "\n]\n" if opening == ",\n" else "[]\n"

    write_lines(map(str.encode, blocks()), output, str)


def _as_json(found: Ranked, words: Ranked | None) -> str:
    result = {"labels": [{"label": label, "probability": p} for label, p in found]}
    if words is not None:
        result["words"] = [{"word": word, "share": share} for word, share in words]
    return json.dumps(result)


def _as_tsv(found: Ranked, words: Ranked | None) -> str:
    return "\t".join(_cells(found, words))


def _as_csv(found: Ranked, words: Ranked | None) -> str:
    return ",".join(
        '"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell else cell
        for cell in _cells(found, words)
    )


def _cells(found: Ranked, words: Ranked | None) -> Iterator[str]:
    for label, probability in found:
        yield _label_cell(label)
        yield f"{probability:.4f}"
    if words:
        shown = (f"{word} {share:.0%}" for word, share in words[:_SHOWN_WORDS])
        yield _as_text("words: " + "  ".join(shown))


def _as_text(cell: object) -> str:
    return _FORMULA.sub("'", printable(cell))


_label_cell = lru_cache(1 << 16, typed=True)(_as_text)
