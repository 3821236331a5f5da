"""Sample text that needs no download: pieces written for this project, and Python's own manual."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from subword._util.files import StrPath, file_errors, write_text
from subword.errors import FileError

__all__ = ["sample_corpus"]

_SAMPLES = ("orchard.txt", "clinic.txt")


def sample_corpus(folder: StrPath) -> Path:
    """Write some 400 kB of English to `sample.txt` in `folder`, a paragraph to a line.

    Most of it is the language reference that `help()` shows, so it varies with Python's version.
    """
    with file_errors("write", folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder, "sample.txt")
    samples = [files(__name__).joinpath(name).read_text(encoding="utf-8") for name in _SAMPLES]
    with file_errors("read", path):
        if path.is_file() and not path.read_bytes().startswith(samples[0].encode()):
            raise FileError(f"{path} holds other text, which would be lost; name another folder")
    write_text(path, "".join([*samples, *_reference_paragraphs()]))
    return path


def _reference_paragraphs() -> Iterator[str]:
    from pydoc_data.topics import topics

    for topic in topics.values():
        # The rules of tables and the lines under headings would become the commonest "words".
        text = re.sub(r"[-=+*~^]{4,}|(?<!\S)\|(?!\S)", " ", topic)
        for paragraph in re.split(r"\n\s*\n", text):
            if words := paragraph.split():
                yield " ".join(words) + "\n"
