"""Where `encode` and `decode` get their lines, and where they put them."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from subword._util.outputs import stream_identity

from . import options
from .output import binary_output
from .targets import open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

#: `inputs` and `output`
file_options = options.stacked(
    options.value(
        "-i --input inputs",
        "FILE",
        "A file, folder, glob or URL to read. Repeat it for more.  [default: standard input]",
        multiple=True,
    ),
    options.output_option("The file to write.  [default: standard output]"),
)
#: Those, and `encoding` and `ids`
line_options = options.stacked(
    file_options, options.flag("--ids", "Ids in place of tokens."), options.encoding_option
)


def open_lines(
    texts: Sequence[str], inputs: Sequence[str], encoding: str, field: str | None = None
) -> "Corpus":
    """The texts that were typed, or else the files, or else standard input."""
    from subword.corpus.reader import Corpus

    if texts and inputs:
        raise click.UsageError("Give the text as arguments or with -i, not both.")
    if texts and list(texts) != ["-"]:
        if all("." in text and os.path.isfile(text) for text in texts):
            raise click.UsageError(
                f"{texts[0]} is a file. For what is in it, put -i before it; for the name itself, "
                "send it to standard input."
            )
        return Corpus.from_texts(texts)
    return open_corpus(inputs or ["-"], encoding=encoding, field=field)


def named_file(output: str | None) -> str | None:
    """None where -o means standard output."""
    return None if output == "-" else output


def pacing(corpus: "Corpus", output: str | None, threads: int | None, bar: bool) -> dict[str, Any]:
    """Between two pipes, a person or a program may wait for each line before sending the next."""
    from_stream = any(source.path == "-" for source in corpus.sources) and not stream_identity(
        sys.stdin
    )
    promptly = from_stream and output in (None, "-") and not stream_identity(sys.stdout)
    return {"threads": threads, "progress": bar and not is_terminal(output), "promptly": promptly}


def is_terminal(output: str | None) -> bool:
    return output in (None, "-") and sys.stdout.isatty()


def write_lines(blocks: Iterable[bytes], output: str | None, show: Callable[[str], str]) -> None:
    """On a terminal, each line goes through `show`. Anywhere else the bytes are left alone."""
    from subword._util.files import write_through

    terminal = is_terminal(output)
    with binary_output(output) as file:
        for block in blocks:
            if terminal:
                block = "\n".join(
                    line and show(line) for line in block.decode().split("\n")
                ).encode()
            write_through(file, block)
