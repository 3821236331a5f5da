"""`subword shrink`"""

import os

import click

from .evaluate import Report, figure, score_sets
from .options import json_option, output_option
from .output import print_json, print_table, say
from .targets import check_targets
from .vector_output import check_holds, format_of, write_vectors


@click.command()
@click.argument("model")
@output_option("Where to write the smaller copy.", required=True)
@click.option("--words", type=int, metavar="N", help="Keep only the N commonest words.")
@click.option("--half", is_flag=True, help="Store the numbers in half precision.")
@click.option(
    "--evaluate",
    "sets",
    multiple=True,
    metavar="SET",
    help="Measure the loss of score on a similarity or analogy set. Repeat it for more.",
)
@json_option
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
    from subword.vectors.vectors import Vectors

    if half and format_of(output) != "subword":
        raise click.UsageError(f"{output} can't hold --half; give -o a name such as small.vectors.")
    check_targets([output], [model, Corpus(sets, as_plain_text=True) if sets else None])
    vectors = Vectors.load(model)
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
