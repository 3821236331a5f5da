"""`subword encode`."""

from typing import TYPE_CHECKING, Any

import click

from ..shared import options
from ..shared.lines import (
    is_conversation,
    is_terminal,
    line_options,
    named_file,
    open_lines,
    write_lines,
)
from ..shared.output import coloured_tokens, print_json, print_table, say
from ..shared.separator import Separating, check_separator_is_alone, separating_options
from ..shared.targets import check_targets

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus
    from subword.tokenizers.base import Tokenizer
    from subword.tokenizers.hooks import Step

#: `explain` and `as_json`
explain_options = options.stacked(
    click.option("--explain", is_flag=True, help="Show the merges or matches that cut each word."),
    click.option("--json", "as_json", is_flag=True, help="With --explain: print JSON."),
)


@click.command()
@options.model_argument
@click.argument("text", nargs=-1, type=options.TEXT)
@line_options
@options.field_option
@click.option("--add-special-tokens", is_flag=True, help="Add the model's own, such as [CLS].")
@click.option("--allow-special", is_flag=True, help="Take [MASK] and the like in the text as such.")
@click.option(
    "--dropout",
    type=float,
    default=0.0,
    metavar="P",
    help="BPE-dropout: the chance that a merge is passed over, such as 0.1.",
)
@click.option("--seed", type=int, metavar="N", help="Makes --dropout repeatable.")
@explain_options
@separating_options
@options.loading_options
@options.threads_option
@options.progress_option
def encode(
    model: str,
    text: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    ids: bool,
    encoding: str,
    field: str | None,
    add_special_tokens: bool,
    allow_special: bool,
    dropout: float,
    seed: int | None,
    explain: bool,
    as_json: bool,
    threads: int | None,
    progress: bool,
    **settings: Any,
) -> None:
    """Turn text into tokens or ids, parted by spaces.

    MODEL is a tokenizer's file or folder, or a Hugging Face name. Each TEXT, line or record that
    comes in is one line going out.

    \b
    Examples:
      subword encode tok.json "the tallest tree"
      subword encode tok.json --explain tallest
      subword encode tok.json --ids -i corpus.txt -o corpus.ids
      subword encode tok.json --separator @@ -i train.de -o train.bpe.de
    """
    from subword.tools.lines.tokens import lines_for

    separating = Separating.take_from(settings)
    specials = {"add_special_tokens": add_special_tokens, "allow_special": allow_special}
    check_separator_is_alone(separating.separator, ids=ids, **specials)
    check_explain_is_alone(
        explain,
        as_json,
        ids=ids,
        output=output,
        dropout=dropout,
        add_special_tokens=add_special_tokens,
        separator=separating.separator,
    )
    corpus = open_lines(text, inputs, encoding, field)
    check_targets([named_file(output)], [corpus, separating.counts_file], models=[model])
    tokenizer = options.load_tokenizer(model, **settings)
    if explain:
        print_explanations(tokenizer, corpus, allow_special, as_json)
        return
    shared: dict[str, Any] = {
        "threads": threads,
        "progress": progress and not text and not is_terminal(output),
        "promptly": is_conversation(corpus, output),
        "dropout": dropout,
        "seed": seed,
    }
    if separating.separator is None:
        blocks = lines_for(tokenizer, ids=ids).encode(corpus, **shared, **specials)
    else:
        blocks = separating.lines(tokenizer).encode(corpus, **shared)
    write_lines(blocks, output, lambda line: coloured_tokens(line.split(" ")))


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
