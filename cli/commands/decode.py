"""`subword decode`."""

import re
from typing import Any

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
from ..shared.output import printable
from ..shared.separator import Separating, check_separator_is_alone, separator_option
from ..shared.targets import check_targets


# So that a token or an id that starts with a hyphen reaches us, and is named if it is wrong.
@click.command(context_settings={"ignore_unknown_options": True})
@options.model_argument
@click.argument("tokens", nargs=-1, type=options.TEXT)
@line_options
@click.option("--skip-special-tokens", is_flag=True, help="Leave out [CLS], [PAD] and the like.")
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
    corpus = open_lines(tokens, inputs, encoding)
    check_targets([named_file(output)], [corpus], models=[model])
    tokenizer = options.load_tokenizer(model, **loading)
    progress = progress and not tokens and not is_terminal(output)
    promptly = is_conversation(corpus, output)
    if separator is None:
        blocks = lines_for(tokenizer, ids=ids).decode(
            corpus,
            skip_special_tokens=skip_special_tokens,
            threads=threads,
            progress=progress,
            promptly=promptly,
        )
    else:
        blocks = (
            Separating(separator)
            .lines(tokenizer)
            .decode(corpus, progress=progress, promptly=promptly)
        )
    write_lines(blocks, output, lambda line: "\t".join(map(printable, line.split("\t"))))
