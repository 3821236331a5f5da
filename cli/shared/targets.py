"""Checks what a command will write, its standard streams included, before its work starts."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from subword._util.files import descriptor_named_by, is_stream
from subword._util.outputs import (
    Identity,
    check_outputs,
    identities,
    identity,
    source_identity,
    stream_identity,
)
from subword.errors import FileError

from . import options
from .output import reserve_standard_output

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus


def open_corpus(names: Sequence[str], *, checkpoint: str | None = None, **reading: Any) -> "Corpus":
    """Without the files that a folder or a glob takes in only because this command makes them."""
    from subword.corpus.reader import Corpus

    corpus = Corpus(names, **reading)
    # The shell has just made these. One with text in it may be the user's, and is refused later.
    own = {key for key, (_, size) in _redirections().items() if not size}
    if checkpoint is not None and os.path.isfile(checkpoint):
        own.add(identity(checkpoint))
    if own:
        own -= {None, *map(source_identity, names)}
        kept = [source for source in corpus.sources if source_identity(source.path) not in own]
        return corpus.of_sources(kept or corpus.sources)
    return corpus


def check_targets(
    targets: Iterable[str | None] = (),
    inputs: "Iterable[str | Corpus | None]" = (),
    *,
    models: Iterable[str | None] = (),
    folder: str | None = None,
    in_place: bool = False,
) -> None:
    """`check_outputs`, with --force, and with the files that the shell sends our output to."""
    paths, inputs, models = [path for path in targets if path is not None], [*inputs], [*models]
    if "-" in (*paths, folder):
        raise click.UsageError("This can't be written to standard output; give it a name.")
    check_outputs(
        paths, inputs, models=models, folder=folder, overwrite=in_place or options.is_forced()
    )
    if folder is None and 1 in map(descriptor_named_by, paths):
        reserve_standard_output()
    if not (redirected := _redirections()):
        return
    for key in identities(inputs, models):
        if key in redirected:
            raise FileError(f"{redirected[key][0]} goes to one of the inputs; send it elsewhere")
    for path in (os.path.join(folder or "", path) for path in paths):
        if identity(path) in redirected and not is_stream(path):
            raise FileError(
                f"{redirected[identity(path)][0]} goes to {path} too; send it elsewhere"
            )


def _redirections() -> "dict[Identity | None, tuple[str, int]]":
    """For each file that a standard stream writes to, the stream's name and the file's size."""
    streams = {"standard error": sys.stderr, "standard output": sys.stdout}
    return {
        key: (name, os.fstat(stream.fileno()).st_size)
        for name, stream in streams.items()
        if (key := stream_identity(stream)) is not None
    }
