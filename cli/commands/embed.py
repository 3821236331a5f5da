"""`subword embed`."""

import tempfile
from collections.abc import Iterable, Iterator
from shutil import copyfileobj
from typing import TYPE_CHECKING

import click

import subword

from ..shared import lines, options
from ..shared.output import binary_output
from ..shared.targets import check_targets

if TYPE_CHECKING:
    import numpy as np

    from subword.corpus.reader import Corpus

# Numbers held at once: a chunk of short lines has far more of them than it has bytes.
_BLOCK_VALUES = 1 << 19


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1, type=options.TEXT)
@options.value(
    "-i --input inputs",
    "FILE",
    "A file, folder, glob or URL to read. Repeat it for more.  [default: standard input]",
    multiple=True,
)
@options.output_option("The file to write: text, or a matrix if it is named .npy.")
@options.reading_options
def embed(
    model: str,
    text: tuple[str, ...],
    inputs: tuple[str, ...],
    output: str | None,
    encoding: str,
    field: str | None,
) -> None:
    """Give a vector for each TEXT, line or record: the mean of its words' unit vectors.

    As text, a vector is a line of numbers parted by spaces. A blank line gets zeros.

    \b
    Examples:
      subword embed model.vectors "the market fell"
      subword embed model.vectors -i sentences.txt -o sentences.npy
    """
    corpus = lines.open_lines(text, inputs, encoding, field)
    check_targets([lines.named_file(output)], [corpus, model])
    vectors = subword.Vectors.load(model)
    promptly = lines.pacing(corpus, output, 1, False)["promptly"]
    blocks = _embedded(vectors, corpus, promptly)
    if output is not None and output.lower().endswith(".npy"):
        _write_npy(blocks, vectors.dim, output)
    else:
        line = " ".join(["%.9g"] * vectors.dim) + "\n"
        texts = (line * len(block) % tuple(block.ravel().tolist()) for block in blocks)
        lines.write_lines(map(str.encode, texts), output, str)


def _embedded(
    vectors: "subword.Vectors", corpus: "Corpus", promptly: bool
) -> "Iterator[np.ndarray]":
    from subword.text.cuts import line_cut

    size = max(1, _BLOCK_VALUES // vectors.dim)
    for chunk in corpus.chunks(line_cut, promptly=promptly):
        texts = chunk.texts()
        for start in range(0, len(texts), size):
            yield vectors.sentence_vectors(texts[start : start + size])


def _write_npy(blocks: "Iterable[np.ndarray]", dim: int, output: str) -> None:
    """The header holds the number of rows, so they wait in a temporary file."""
    from numpy.lib.format import write_array_header_1_0

    with binary_output(output) as file, tempfile.TemporaryFile() as rows:
        for block in blocks:
            rows.write(block.astype("<f4", copy=False).data)
        shape = (rows.tell() // (4 * dim), dim)
        write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        rows.seek(0)
        copyfileobj(rows, file)
