"""`subword convert`."""

from typing import Any

import click

import subword

from ..shared import options
from ..shared.output import say
from ..shared.targets import check_targets

_FORMATS = [
    "subword",
    "huggingface",
    "vocab.txt",
    "subword-nmt",
    "tiktoken",
    "sentencepiece",
    "fasttext",
    "vec",
    "glove",
    "word2vec",
    "projector",
]


@click.command()
@click.argument("source", metavar="MODEL")
@click.argument("target")
@options.choice("--to", _FORMATS, "The format to write.", required=True, metavar="FORMAT")
@options.force_option
@options.loading_options
def convert(source: str, target: str, to: str, model_format: str | None, **loading: Any) -> None:
    """Write a tokenizer or word vectors in another format.

    The result is read back, and is kept only if it cuts text as MODEL does or holds the same
    vectors. A warning names any setting that the format can't hold.

    \b
    Tokenizers: subword (our own), huggingface (a folder), vocab.txt, subword-nmt, tiktoken,
                sentencepiece (a .model)
    Vectors:    subword (our own), fasttext, vec, glove, word2vec,
                projector (a folder with TensorBoard's vectors.tsv and metadata.tsv)

    \b
    Examples:
      subword convert tok.json my-tokenizer --to huggingface
      subword convert bpe.codes tok.json --format subword-nmt --to subword
      subword convert wiki.bin wiki.vec --to vec
    """
    from subword.tools import converting

    if "-" in (source, target):
        raise click.UsageError("convert needs files, not -: it reads back what it writes.")
    check_targets([] if to in ("huggingface", "projector") else [target], models=[source])
    model = converting.convert(
        source,
        target,
        to=to,
        format=model_format,
        overwrite=options.is_forced(),
        **options.given(**loading),
    )
    if isinstance(model, subword.Vectors):
        held = f"{len(model):,} vectors of {model.dim:,} numbers"
    else:
        held = f"a {type(model).__name__} of {len(model.vocab):,} tokens"
    say(f"Wrote {target} ({to}): {held}, checked by reading it back.")
