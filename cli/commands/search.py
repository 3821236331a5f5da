"""`subword neighbors` and `analogy`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from textwrap import indent
from typing import Any

import click

import subword
from subword.errors import InputError

from ..shared import lines, options
from ..shared.output import format_json, notice, print_json, print_table, say
from ..shared.targets import check_targets

_SHOWN_SUBWORDS = 6
_WORDS_AT_ONCE = 512

#: `topn` and `among`
search_options = options.stacked(
    options.number("-n --topn", "Words to list.", default=10),
    options.number("--among", "Search only the N commonest words."),
)


@click.command()
@click.argument("model")
@click.argument("words", metavar="[WORD]...", nargs=-1, type=options.TEXT)
@search_options
@options.value("--plot", "FILE", "Draw the words and their neighbours: .png, .svg or .pdf.")
@options.force_option
@options.json_option
def neighbors(
    model: str,
    words: tuple[str, ...],
    topn: int,
    among: int | None,
    plot: str | None,
    as_json: bool,
) -> None:
    """List the words nearest to each WORD, by the cosine of their vectors.

    For a word that training never saw, this also shows which subwords carry its vector. MODEL is
    one of ours, a fastText or word2vec .bin, a .vec or a GloVe file. With no WORD, the words are
    read from standard input.

    \b
    Examples:
      subword neighbors model.vectors market marketeers
      subword neighbors model.vectors car bank river --plot words.png
      subword neighbors model.vectors --json < words.txt
    """
    from subword._util.plots import check_plot
    from subword.vectors.picture import MAX_WORDS, plot_neighbors

    if not words and sys.stdin is not None and sys.stdin.isatty():
        raise click.UsageError("Missing argument 'WORD...'; or send words to standard input.")
    check_targets([plot], [model, None if words else "-"])
    if plot is not None:
        check_plot(plot)
    vectors = subword.Vectors.load(model)
    batches = [list(words)] if words and words != ("-",) else _piped_words(vectors)
    reports: Iterable[dict[str, Any]] = _reports(vectors, batches, topn, among, as_json)
    if plot is not None:
        most = max(1, MAX_WORDS // (topn + 1))
        reports = list(islice(reports, most + 1))
        if len(reports) > most or topn >= MAX_WORDS:
            raise InputError(
                f"a picture has room for {MAX_WORDS} words; give fewer, or lower --topn"
            )
        groups = {r["word"]: [n["word"] for n in r["neighbors"]] for r in reports if r["coverage"]}
        plot_neighbors(vectors, groups, plot)
    if as_json:
        _print_as_json(reports)
        return
    for index, report in enumerate(report for report in reports if report["neighbors"]):
        if index:
            say()
        _print(report)


def _piped_words(vectors: "subword.Vectors") -> Iterator[list[str]]:
    """As they come. A line is one word if the model knows it, as it may know "new york"."""
    from subword.text.cuts import line_cut

    corpus = lines.open_lines((), (), "utf-8")
    promptly = lines.pacing(corpus, None, 1, False)["promptly"]
    for chunk in corpus.chunks(line_cut, promptly=promptly):
        texts = map(str.strip, chunk.texts())
        yield [word for line in texts for word in ([line] if line in vectors else line.split())]


def _print_as_json(reports: Iterable[dict[str, Any]]) -> None:
    """One list, written an item at a time."""
    before = "[\n"
    for report in reports:
        click.echo(before + indent(format_json(report), "  "), nl=False)
        before = ",\n"
    click.echo("[]" if before == "[\n" else "\n]")


def scored(found: list[tuple[str, float]]) -> list[dict[str, Any]]:
    return [{"word": word, "score": score} for word, score in found]


def no_vector(word: str) -> str:
    return f"{word!r} has no vector: it is unseen, and has no trained subword (coverage 0%)"


def _reports(
    vectors: "subword.Vectors",
    batches: Iterable[list[str]],
    topn: int,
    among: int | None,
    explain_all: bool,
) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for start in range(0, len(batch), _WORDS_AT_ONCE):
            words = batch[start : start + _WORDS_AT_ONCE]
            coverage = {word: vectors.coverage(word) for word in words}
            asked = [word for word in coverage if coverage[word]]
            found = dict(zip(asked, vectors.most_similar_batch(asked, topn, among), strict=True))
            for word in words:
                if not coverage[word]:
                    notice(no_vector(word))
                known = vectors.parts.subwords.word_of(word) in vectors
                shares = vectors.explain(word) if explain_all or not known else []
                yield {
                    "word": word,
                    "known": known,
                    "coverage": coverage[word],
                    "subwords": [{"subword": name, "share": share} for name, share in shares],
                    "neighbors": scored(found.get(word, [])),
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
