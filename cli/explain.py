"""What `subword encode --explain` prints."""

from typing import TYPE_CHECKING

import click

from . import options
from .output import coloured_tokens, print_json, print_table, say

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus
    from subword.tokenizers.base import Tokenizer
    from subword.tokenizers.hooks import Step

#: `explain` and `as_json`
explain_options = options.stacked(
    click.option("--explain", is_flag=True, help="Show the merges or matches that cut each word."),
    click.option("--json", "as_json", is_flag=True, help="With --explain: print JSON."),
)


def check_explain_is_alone(explain: bool, as_json: bool, **others: object) -> None:
    if as_json and not explain:
        raise click.UsageError("--json goes with --explain; for ids, use --ids.")
    for name, value in others.items():
        if explain and value:
            raise click.UsageError(f"--explain can't be used with --{name.replace('_', '-')}.")


def print_explanations(
    tokenizer: "Tokenizer", corpus: "Corpus", allow_special: bool, as_json: bool
) -> None:
    from subword.tools.explaining import explain

    texts = (explain(tokenizer, text, allow_special=allow_special) for text in corpus.texts())
    words = (word for text in texts for word in text)
    if as_json:
        print_json(list(words))
        return
    for number, word in enumerate(words):
        if number:
            say()
        say(word.word if word.word == word.word.strip() else repr(word.word), bold=True)
        print_table([""] * 4, map(_row, word.steps), align="llll")
        click.echo(f"  = {coloured_tokens(word.tokens)}")


def _row(step: "Step") -> tuple[str, str, str, str]:
    action = step.action if step.number is None else f"{step.action} {step.number:,}"
    return "", action, " + ".join(step.pair or [step.token]), " ".join(step.pieces)
