"""`subword pack`."""

from typing import Any

import click

from ..shared import options
from ..shared.output import print_json, say
from ..shared.targets import check_targets, open_corpus


@click.command()
@options.model_argument
@options.corpus_argument
@options.output_option("The folder to write.", metavar="DIR", required=True)
@options.flag("--add-special-tokens", "Add the model's own, such as [CLS].")
@options.flag("--allow-special", "Take <|im_start|> and the like in the text as one token.")
@options.flag("--per-file", "Make each file one document, with its line ends, as code needs.")
@options.text(
    "--end-token", "TOKEN", "A token to put after each document, such as '<|endoftext|>'."
)
@options.value(
    "--shard-size",
    "BYTES",
    "About how much text goes into one shard.  [default: 67108864, which is 64 MiB]",
    type=int,
)
@options.json_option
@options.reading_options
@options.loading_options
@options.scheduler_option
@options.threads_option
@options.progress_option
def pack(
    model: str,
    corpus: tuple[str, ...],
    output: str,
    as_json: bool,
    encoding: str,
    field: str | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Write a corpus as memory-mappable shards of ids, with a document for each line or record.

    If it is interrupted, the same command resumes. subword.tools.PackedCorpus opens the result.

    \b
    Examples:
      subword pack gpt2 'src/**/*.py' --per-file --end-token '<|endoftext|>' -o packed
      subword pack gpt2 'pages/*.jsonl.zst' --field text --end-token '<|endoftext|>' -o packed
    """
    from subword.tools import packing

    if output == "-":
        raise click.UsageError("Shards are written to a folder; give -o a name.")
    text = open_corpus(corpus, encoding=encoding, field=field, as_plain_text=settings["per_file"])
    check_targets(inputs=[text], models=[model], folder=output)
    tokenizer = options.load_tokenizer(model, **options.take_loading(settings))
    packed = packing.pack(tokenizer, text, output, client=scheduler, **options.given(**settings))
    as_text = packed.special_tokens_as_text
    if as_json:
        sizes = {"documents": len(packed), "tokens": packed.num_tokens, "dtype": packed.dtype.name}
        print_json({"folder": output, **sizes, "special_tokens_as_text": as_text})
        return
    say(f"Wrote {output}: {len(packed):,} documents, {packed.num_tokens:,} ids of {packed.dtype}.")
    if as_text:
        say(
            f"The text holds a special token {as_text:,} time{'s' * (as_text > 1)}, packed as "
            "plain text; --allow-special makes each one token."
        )
    say(f"In Python: subword.tools.PackedCorpus({output!r})")
