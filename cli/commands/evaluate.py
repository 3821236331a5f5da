"""`subword evaluate` and `shrink`."""

import os
from dataclasses import asdict
from typing import Any

import click

import subword
from subword.errors import without_secrets

from ..shared import options
from ..shared.output import notice, print_json, print_table, say
from ..shared.targets import check_targets
from ..shared.vector_output import check_holds, format_of, write_vectors

Report = dict[str, Any]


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
@options.encoding_option
@options.json_option
def evaluate(model: str, sets: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Score vectors on similarity and analogy sets, out of 100.

    A similarity SET has two words and a score on each line, as CSV, TSV or the like. Its score is
    Spearman's correlation over every pair, unseen words too. An analogy SET has four words on each
    line. Its score is the share of right answers, among the questions whose words are all common.

    \b
    Example:
      subword evaluate model.vectors wordsim353.tsv questions-words.txt
    """
    from subword.corpus.reader import Corpus

    check_targets(inputs=[model, Corpus(sets, as_plain_text=True)])
    reports = score_sets(subword.Vectors.load(model), sets, **options.given(**settings))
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
    "Measure the loss of score on a similarity or analogy set. Repeat it for more.",
    multiple=True,
)
@options.json_option
def shrink(
    model: str, output: str, words: int | None, half: bool, sets: tuple[str, ...], as_json: bool
) -> None:
    """Write a smaller copy of word vectors, and show what that costs.

    The copy keeps the subwords of the words that it keeps, so a dropped word still gets a vector.
    It can't be trained further. An output named .bin or .vec is in that format of fastText's.

    \b
    Example:
      subword shrink model.bin -o small.vectors --words 50000 --half --evaluate wordsim353.tsv
    """
    from subword.corpus.reader import Corpus

    if half and format_of(output) != "subword":
        raise click.UsageError(f"{output} can't hold --half; give -o a name such as small.vectors.")
    check_targets([output], [model, Corpus(sets, as_plain_text=True) if sets else None])
    vectors = subword.Vectors.load(model)
    check_holds(output, vectors)
    before = score_sets(vectors, sets)
    small = vectors.shrink(words=words, half=half)
    after = score_sets(small, sets)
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
