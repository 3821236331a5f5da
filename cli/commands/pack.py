"""`subword pack`."""

from typing import Any

import click

from ..shared import options
from ..shared.output import say
from ..shared.targets import check_targets, open_corpus


@click.command()
@options.model_argument
@options.corpus_argument
@options.output_option("The folder to write.", metavar="DIR", required=True)
@options.flag("--add-special-tokens", "Add the model's own, such as [CLS].")
@options.text(
    "--end-token", "TOKEN", "A token to put after each document, such as '<|endoftext|>'."
)
@options.value(
    "--shard-size",
    "BYTES",
    "About how much text goes into one shard.  [default: 67108864, which is 64 MiB]",
    type=int,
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
    encoding: str,
    field: str | None,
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
    text = open_corpus(corpus, encoding=encoding, field=field)
    check_targets(inputs=[text], models=[model], folder=output)
    tokenizer = options.load_tokenizer(model, **options.take_loading(settings))
    packed = packing.pack(tokenizer, text, output, client=scheduler, **options.given(**settings))
    say(f"Wrote {output}: {len(packed):,} documents, {packed.num_tokens:,} ids of {packed.dtype}.")
    say(f"In Python: subword.tools.PackedCorpus({output!r})")
