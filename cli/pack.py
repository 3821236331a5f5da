"""`subword pack`."""

from typing import Any

import click

from . import options
from .output import say


@click.command()
@options.model_argument
@options.corpus_argument
@options.output_option("The folder to write.", metavar="DIR", required=True)
@click.option("--add-special-tokens", is_flag=True, help="Add the model's own, such as [CLS].")
@click.option(
    "--end-token",
    type=options.TEXT,
    metavar="TOKEN",
    help="A token to put after each document, such as '<|endoftext|>'.",
)
@click.option(
    "--shard-size",
    type=int,
    metavar="BYTES",
    help="About how much text goes into one shard.  [default: 67108864, which is 64 MiB]",
)
@options.reading_options
@options.loading_options
@options.scheduler_option
@options.threads_option
@options.progress_option
def pack(
    model: str,
    corpus: tuple[str, ...],
    output: str,
    model_format: str | None,
    pattern: str | None,
    special_tokens: tuple[str, ...],
    lowercase: bool | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Write a corpus as memory-mappable shards of ids, with a document for each line or record.

    If it is interrupted, the same command resumes. subword.tools.PackedCorpus opens the result.

    \b
    Example:
      subword pack gpt2 'pages/*.jsonl.zst' --field text --end-token '<|endoftext|>' -o packed
    """
    from subword.tools import packing

    if output == "-":
        raise click.UsageError("Shards are written to a folder; give -o a name.")
    tokenizer = options.load_tokenizer(
        model,
        model_format=model_format,
        pattern=pattern,
        special_tokens=special_tokens,
        lowercase=lowercase,
    )
    packed = packing.pack(tokenizer, corpus, output, client=scheduler, **options.given(**settings))
    say(f"Wrote {output}: {len(packed):,} documents, {packed.num_tokens:,} ids of {packed.dtype}.")
    say(f"In Python: subword.tools.PackedCorpus({output!r})")
