"""`subword encode` and `decode`."""

import re
from typing import TYPE_CHECKING, Any

import click

import subword

from ..shared import lines, options
from ..shared.output import coloured_tokens, print_json, print_table, printable, say
from ..shared.separator import (
    Separating,
    check_separator_is_alone,
    separating_options,
    separator_option,
)
from ..shared.targets import check_targets

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus
    from subword.tokenizers.hooks import Step

#: `explain` and `as_json`
explain_options = options.stacked(
    options.flag("--explain", "Show the merges, matches or scores that cut each word."),
    options.flag("--json as_json", "With --explain: print JSON."),
)


@click.command()
@options.model_argument
@click.argument("text", nargs=-1, type=options.TEXT)
@lines.line_options
@options.field_option
@options.flag("--add-special-tokens", "Add the model's own, such as [CLS].")
@options.flag("--allow-special", "Take [MASK] and the like in the text as such.")
@options.value(
    "--dropout",
    "P",
    "BPE-dropout: the chance that a merge is passed over, such as 0.1.",
    type=float,
    default=0.0,
)
@options.value(
    "--alpha",
    "A",
    "Unigram: draw each cut by chance, as with 0.1. Smaller is more random.",
    type=float,
)
@options.number("--seed", "Makes --dropout or --alpha repeatable.")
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
    alpha: float | None,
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
    check_separator_is_alone(separating.separator, ids=ids, alpha=alpha is not None, **specials)
    check_explain_is_alone(
        explain,
        as_json,
        ids=ids,
        output=output,
        dropout=dropout,
        alpha=alpha is not None,
        add_special_tokens=add_special_tokens,
        separator=separating.separator,
    )
    corpus = lines.open_lines(text, inputs, encoding, field)
    check_targets([lines.named_file(output)], [corpus, separating.counts_file], models=[model])
    tokenizer = options.load_tokenizer(model, **settings)
    if explain:
        print_explanations(tokenizer, corpus, allow_special, as_json)
        return
    shared = lines.pacing(corpus, output, threads, progress and not text)
    shared |= {"dropout": dropout, "seed": seed}
    if separating.separator is None:
        blocks = lines_for(tokenizer, ids=ids).encode(corpus, alpha=alpha, **shared, **specials)
    else:
        blocks = separating.lines(tokenizer).encode(corpus, **shared)
    lines.write_lines(blocks, output, lambda line: coloured_tokens(line.split(" ")))


def check_explain_is_alone(explain: bool, as_json: bool, **others: object) -> None:
    if as_json and not explain:
        raise click.UsageError("--json goes with --explain; for ids, use --ids.")
    for name, value in others.items():
        if explain and value:
            raise click.UsageError(f"--explain can't be used with --{name.replace('_', '-')}.")


def print_explanations(
    tokenizer: "subword.Tokenizer", corpus: "Corpus", allow_special: bool, as_json: bool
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
    what = " + ".join(step.pair or [step.token]) if step.score is None else f"{step.score:.2f}"
    return "", action, what, " ".join(step.pieces)


# So that a token or an id that starts with a hyphen reaches us, and is named if it is wrong.
@click.command(context_settings={"ignore_unknown_options": True})
@options.model_argument
@click.argument("tokens", nargs=-1, type=options.TEXT)
@lines.line_options
@options.flag("--skip-special-tokens", "Leave out [CLS], [PAD] and the like.")
@separator_option
@options.loading_options
@options.threads_option
@options.progress_option
def decode(
    model: str,
    tokens: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    ids: bool,
    encoding: str,
    skip_special_tokens: bool,
    separator: str | None,
    threads: int | None,
    progress: bool,
    **loading: Any,
) -> None:
    """Turn what `encode` wrote back into text, a line for a line.

    TOKENS are the tokens or ids of one text, or several texts' in a pair of quotes each.

    \b
    Examples:
      subword decode tok.json --ids 57 12 9
      subword encode tok.json -i corpus.txt | subword decode tok.json
      subword decode tok.json --separator @@ -i output.bpe.de
    """
    from subword.tools.lines.tokens import lines_for

    check_separator_is_alone(separator, ids=ids, skip_special_tokens=skip_special_tokens)
    for token in tokens:
        if re.fullmatch("--[a-z][a-z-]*(=.+)?", token):
            raise click.NoSuchOption(token)
    if len(tokens) > 1 and not any(" " in token for token in tokens):
        tokens = (" ".join(tokens),)
    corpus = lines.open_lines(tokens, inputs, encoding)
    check_targets([lines.named_file(output)], [corpus], models=[model])
    tokenizer = options.load_tokenizer(model, **loading)
    shared = lines.pacing(corpus, output, threads, progress and not tokens)
    if separator is None:
        reader = lines_for(tokenizer, ids=ids)
        blocks = reader.decode(corpus, skip_special_tokens=skip_special_tokens, **shared)
    else:
        blocks = Separating(separator).lines(tokenizer).decode(corpus, **shared)
    lines.write_lines(blocks, output, lambda line: "\t".join(map(printable, line.split("\t"))))
