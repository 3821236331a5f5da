"""`subword analogy`"""

import click

from .neighbors import no_vector, scored, search_options
from .options import TEXT, json_option
from .output import notice, print_json, print_table
from .targets import check_targets


@click.command()
@click.argument("model")
@click.argument("a", type=TEXT)
@click.argument("b", type=TEXT)
@click.argument("c", type=TEXT)
@search_options
@json_option
def analogy(
    model: str, a: str, b: str, c: str, topn: int, among: int | None, as_json: bool
) -> None:
    """Answer "A is to B as C is to what?", with the words nearest to B - A + C.

    \b
    Example:
      subword analogy model.vectors man king woman
    """
    from subword.errors import InputError
    from subword.vectors.vectors import Vectors

    check_targets(inputs=[model])
    vectors = Vectors.load(model)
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
