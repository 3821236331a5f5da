"""`subword evaluate` and `shrink`."""

import os
from dataclasses import asdict
from typing import Any

import click
from click.core import ParameterSource

import subword
from subword.errors import InputError, without_secrets

from ..shared import options
from ..shared.classifier_scores import evaluate_classifier, shrink_classifier
from ..shared.labelled import label_options, ranking_options
from ..shared.output import notice, print_json, print_table, say
from ..shared.targets import check_targets
from ..shared.vector_output import check_holds, format_of, write_vectors

Report = dict[str, Any]

_FOR_VECTORS = {"lowercase", "unseen", "columns", "among", "words", "half"}
_FOR_CLASSIFIERS = {
    "k",
    "threshold",
    "plot",
    "field",
    "label_field",
    "label_separator",
    "megabytes",
}


def _kinds(model: str, settings: dict[str, Any]) -> tuple[bool, bool, dict[str, Any]]:
    """Whether MODEL may be taken as a classifier, and as vectors; and the options that were typed.

    A supervised fastText model is both, unless an option says which is meant.
    """
    from subword.classify.storage import is_classifier
    from subword.formats.vectors.detect import detect

    source = click.get_current_context().get_parameter_source
    typed = {
        name: value for name, value in settings.items() if source(name) != ParameterSource.DEFAULT
    }
    classifies = os.path.isfile(model) and is_classifier(model)
    has_vectors = not classifies or detect(model) == "fasttext"
    for_vectors, for_classifiers = typed.keys() & _FOR_VECTORS, typed.keys() & _FOR_CLASSIFIERS
    if for_vectors and (for_classifiers or not has_vectors):
        raise click.UsageError(f"--{min(for_vectors)} is for word vectors, not a classifier.")
    if for_classifiers and not classifies:
        # Its own message, if it is missing or damaged.
        subword.Vectors.load(model)
        flag = min(for_classifiers).replace("_", "-")
        raise click.UsageError(f"--{flag} is for a classifier, not word vectors.")
    return classifies and not for_vectors, has_vectors and not for_classifiers, typed


def _columns(ctx: click.Context, param: click.Parameter, value: str | None) -> list[int] | None:
    try:
        return None if value is None else [int(number) for number in value.split(",")]
    except ValueError:
        raise click.BadParameter("give three column numbers, such as 1,2,4") from None


@click.command()
@click.argument("model")
@click.argument("sets", metavar="SET...", nargs=-1, required=True)
@click.option(
    "--lowercase/--no-lowercase",
    default=None,
    help="Put the sets' words in lower case.  [default: if the model's are]",
)
@options.choice(
    "--unseen",
    ["subwords", "zero"],
    "What an unseen word's vector is made of, in a similarity set.",
    default="subwords",
)
@options.value(
    "--columns",
    "A,B,S",
    "The columns of the two words and the score, counted from 1.",
    callback=_columns,
)
@options.number("--among", "Answer analogies among the N commonest words [30000].")
@ranking_options
@options.value("--plot", "FILE", "Draw a classifier's confusion matrix, as PNG, SVG or PDF.")
@options.force_option
@options.reading_options
@label_options
@options.json_option
def evaluate(model: str, sets: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Score vectors on similarity and analogy sets, or a classifier on labelled text, out of 100.

    A similarity SET has two words and a score on each line, as CSV, TSV or the like. Its score is
    Spearman's correlation over every pair, unseen words too. An analogy SET has four words on each
    line. Its score is the share of right answers, among the questions whose words are all common.

    A classifier's SET is as train-classifier takes it. Its scores are precision and recall, by
    label too. A label that the classifier does not have counts as missed.

    \b
    Examples:
      subword evaluate model.vectors wordsim353.tsv questions-words.txt
      subword evaluate model.classifier test.txt --plot confusion.png
    """
    classifies, has_vectors, typed = _kinds(model, settings)
    if not classifies:
        return _evaluate_vectors(model, sets, as_json, typed)
    try:
        evaluate_classifier(model, sets, as_json, **typed)
    except InputError as not_labelled:
        if not has_vectors:
            raise
        try:
            _evaluate_vectors(model, sets, as_json, typed)
        except InputError:
            raise not_labelled from None


def _evaluate_vectors(
    model: str, sets: tuple[str, ...], as_json: bool, settings: dict[str, Any]
) -> None:
    from subword.corpus.reader import Corpus

    check_targets(inputs=[model, Corpus(sets, as_plain_text=True)])
    reports = score_sets(subword.Vectors.load(model), sets, **settings)
    if as_json:
        print_json(reports)
        return
    similarity = [report for report in reports if report["kind"] == "similarity"]
    analogies = [report for report in reports if report["kind"] == "analogy"]
    if similarity:
        print_table(
            ["set", "Spearman", "pairs", "unseen words", "pairs with one", "pairs with no vector"],
            map(_similarity_row, similarity),
            align="lrrrrr",
        )
    if similarity and analogies:
        say()
    if analogies:
        print_table(
            ["set", "accuracy", "semantic", "syntactic", "questions", "unseen words", "skipped"],
            map(_analogy_row, analogies),
            align="lrrrrrr",
        )
    if any(report["skipped"] for report in analogies):
        notice("A question is skipped if one of its words is unseen or rare; see --among.")


def score_sets(vectors: "subword.Vectors", sets: tuple[str, ...], **settings: Any) -> list[Report]:
    from subword.vectors import evaluation

    reports = []
    for path in sets:
        score = evaluation.evaluate(vectors, path, **settings)
        kind = "similarity" if isinstance(score, evaluation.SimilarityScore) else "analogy"
        reports.append({"set": without_secrets(path), "kind": kind, **asdict(score)})
    return reports


def figure(score: float | None) -> str | None:
    return None if score is None else f"{score:.1f}"


def _unseen(report: Report) -> str:
    return f"{report['unseen_words']:,} of {report['words']:,}"


def _similarity_row(report: Report) -> list[object]:
    counts = [report["pairs"], _unseen(report), report["unseen_pairs"], report["zero_pairs"]]
    return [report["set"], figure(report["spearman"]), *counts]


def _analogy_row(report: Report) -> list[object]:
    scores = [figure(report[name]) for name in ("accuracy", "semantic", "syntactic")]
    return [report["set"], *scores, report["questions"], _unseen(report), report["skipped"]]


@click.command()
@click.argument("model")
@options.output_option("Where to write the smaller copy.", required=True)
@options.number("--words", "Keep only the N commonest words.")
@options.flag("--half", "Store the numbers in half precision.")
@options.value(
    "--evaluate sets",
    "SET",
    "Measure the loss of score on a set that `evaluate` takes. Repeat it for more.",
    multiple=True,
)
@options.value(
    "--megabytes", "X", "The most that a classifier may take.  [default: 4.9]", type=float
)
@options.reading_options
@label_options
@options.json_option
def shrink(model: str, output: str, sets: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Write a smaller copy of word vectors or a classifier, and show what that costs.

    A classifier keeps the weights that matter most, in a byte each.

    A copy of vectors keeps the subwords of the words that it keeps, so a dropped word still gets a
    vector. It can't be trained further. Named .bin or .vec, it is in that format of fastText's.

    \b
    Examples:
      subword shrink model.bin -o small.vectors --words 50000 --half --evaluate wordsim353.tsv
      subword shrink model.classifier -o small.classifier --evaluate test.txt
    """
    from subword.corpus.reader import Corpus

    classifies, has_vectors, typed = _kinds(model, settings)
    if classifies and not (has_vectors and output.lower().endswith((".vec", ".vectors"))):
        return shrink_classifier(model, output, sets, as_json, **typed)
    words, half, encoding = settings["words"], settings["half"], settings["encoding"]
    if half and format_of(output) != "subword":
        raise click.UsageError(f"{output} can't hold --half; give -o a name such as small.vectors.")
    check_targets([output], [model, Corpus(sets, as_plain_text=True) if sets else None])
    vectors = subword.Vectors.load(model)
    check_holds(output, vectors)
    before = score_sets(vectors, sets, encoding=encoding)
    small = vectors.shrink(words=words, half=half)
    after = score_sets(small, sets, encoding=encoding)
    write_vectors(small, output)
    sizes = os.path.getsize(model), os.path.getsize(output)
    if as_json:
        print_json(
            {
                "before": {"words": len(vectors), "bytes": sizes[0], "scores": before},
                "after": {"words": len(small), "bytes": sizes[1], "scores": after},
            }
        )
        return
    rows: list[list[object]] = [
        ["words", len(vectors), len(small)],
        ["MB", *(f"{size / 1e6:,.1f}" for size in sizes)],
    ]
    for old, new in zip(before, after, strict=True):
        rows.append([old["set"], _headline(old), _headline(new)])
        if old["kind"] == "analogy":
            rows.append(["  questions skipped", old["skipped"], new["skipped"]])
    print_table(["", "before", "after"], rows, align="lrr")
    say(f"Wrote {output}")


def _headline(report: Report) -> str | None:
    return figure(report["spearman" if report["kind"] == "similarity" else "accuracy"])
