"""`subword decode`."""

from typing import Any

import click

from . import options
from .lines import is_conversation, is_terminal, line_options, open_lines, write_lines
from .output import printable


@click.command()
@options.model_argument
@click.argument("tokens", nargs=-1, type=options.TEXT)
@line_options
@click.option("--skip-special-tokens", is_flag=True, help="Leave out [CLS], [PAD] and the like.")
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
    """
    from subword.tokenizers.token_lines import TokenLines

    if len(tokens) > 1 and not any(" " in token for token in tokens):
        tokens = (" ".join(tokens),)
    corpus = open_lines(tokens, inputs, encoding)
    if output not in (None, "-"):
        options.check_output(str(output), [model, *(source.path for source in corpus.sources)])
    blocks = TokenLines(options.load_tokenizer(model, **loading), ids=ids).decode(
        corpus,
        skip_special_tokens=skip_special_tokens,
        threads=threads,
        progress=progress and not tokens and not is_terminal(output),
        promptly=is_conversation(corpus, output),
    )
    write_lines(blocks, output, lambda line: "\t".join(map(printable, line.split("\t"))))
