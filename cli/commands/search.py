"""`subword neighbors` and `analogy`."""

from typing import Any

import click

import subword
from subword.errors import InputError

from ..shared import options
from ..shared.output import notice, print_json, print_table, say
from ..shared.targets import check_targets

_SHOWN_SUBWORDS = 6

#: `topn` and `among`
search_options = options.stacked(
    options.number("-n --topn", "Words to list.", default=10),
    options.number("--among", "Search only the N commonest words."),
)


@click.command()
@click.argument("model")
@click.argument("words", metavar="WORD...", nargs=-1, required=True, type=options.TEXT)
@search_options
@options.json_option
def neighbors(
    model: str, words: tuple[str, ...], topn: int, among: int | None, as_json: bool
) -> None:
    """List the words nearest to each WORD, by the cosine of their vectors.

    For a word that training never saw, this also shows which subwords carry its vector. MODEL is
    one of ours, a fastText or word2vec .bin, a .vec or a GloVe file.

    \b
    Example:
      subword neighbors model.vectors market marketeers
    """
    check_targets(inputs=[model])
    vectors = subword.Vectors.load(model)
    reports = [_report(vectors, word, topn, among) for word in words]
    if as_json:
        print_json(reports)
        return
    for index, report in enumerate(report for report in reports if report["neighbors"]):
        if index:
            say()
        _print(report)


def scored(found: list[tuple[str, float]]) -> list[dict[str, Any]]:
    return [{"word": word, "score": score} for word, score in found]


def no_vector(word: str) -> str:
    return f"{word!r} has no vector: it is unseen, and has no trained subword (coverage 0%)"


def _report(vectors: "subword.Vectors", word: str, topn: int, among: int | None) -> dict[str, Any]:
    coverage = vectors.coverage(word)
    if coverage == 0:
        notice(no_vector(word))
    found = vectors.most_similar(word, topn=topn, among=among) if coverage else []
    return {
        "word": word,
        "known": word in vectors,
        "coverage": coverage,
        "subwords": [{"subword": name, "share": share} for name, share in vectors.explain(word)],
        "neighbors": scored(found),
    }


def _print(report: dict[str, Any]) -> None:
    if report["known"]:
        say(report["word"], bold=True)
    else:
        coverage = f"{report['coverage']:.0%} of its subwords were trained"
        say(f"{report['word']} (unseen; {coverage})", bold=True)
        carriers = report["subwords"][:_SHOWN_SUBWORDS]
        say("Carried by: " + "  ".join(f"{c['subword']} {c['share']:.0%}" for c in carriers))
    print_table(["word", "cosine"], (row.values() for row in report["neighbors"]), align="lr")


@click.command()
@click.argument("model")
@click.argument("a", type=options.TEXT)
@click.argument("b", type=options.TEXT)
@click.argument("c", type=options.TEXT)
@search_options
@options.json_option
def analogy(
    model: str, a: str, b: str, c: str, topn: int, among: int | None, as_json: bool
) -> None:
    """Answer "A is to B as C is to what?", with the words nearest to B - A + C.

    \b
    Example:
      subword analogy model.vectors man king woman
    """
    check_targets(inputs=[model])
    vectors = subword.Vectors.load(model)
    for word in dict.fromkeys((a, b, c)):
        if word not in vectors:
            coverage = vectors.coverage(word)
            if coverage == 0:
                raise InputError(f"{no_vector(word)}; check its spelling and its case")
            notice(f"{word!r} is unseen; {coverage:.0%} of its subwords were trained")
    found = vectors.analogy(a, b, c, topn=topn, among=among)
    if as_json:
        print_json(scored(found))
    else:
        print_table(["word", "cosine"], found, title=f"{a} is to {b} as {c} is to", align="lr")
