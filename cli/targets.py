"""Checks the names that a command will write to, before its work starts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from .options import check_output

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus


def check_targets(
    targets: Iterable[str | None], inputs: "Iterable[str | Corpus | None]" = ()
) -> None:
    """Each file that was asked for can be written, and is neither an input nor another target."""
    paths = [path for path in targets if path is not None]
    refuse_standard_output(*paths)
    if len(set(paths)) < len(paths):
        raise click.UsageError("Give each file to write a name of its own.")
    files: list[str] = []
    for item in inputs:
        if item is not None:
            # A folder or a glob stands for its files.
            files += [item] if isinstance(item, str) else [each.path for each in item.sources]
    for path in paths:
        check_output(path, files)


def refuse_standard_output(*targets: str | None) -> None:
    if "-" in targets:
        raise click.UsageError("This can't be written to standard output; give it a name.")
