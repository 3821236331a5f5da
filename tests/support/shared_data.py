"""The real corpora and models in ../shared, which are not part of the repository."""

import functools
import json
import lzma
from pathlib import Path

from tests.support.resources import lacking

SHARED = Path(__file__).resolve().parents[3] / "shared"
LANGUAGES = ["ar", "de", "en", "fi", "hi", "ja", "ko", "ru", "udhr", "zh"]


def data_path(name):
    """A file or folder under ../shared/data. It may be absent: see `lacking`."""
    path = SHARED / "data" / name
    if not path.exists():
        lacking(f"../shared/data/{name}")
    return path


@functools.cache
def sample_lines(language, count=300):
    """Lines spread evenly over the first 6 MB of a corpus."""
    with lzma.open(data_path(f"text/{language}.txt.xz")) as file:
        lines = file.read(6_000_000).rpartition(b"\n")[0].decode().split("\n")
    return lines[:: max(1, len(lines) // count)][:count]


def keep_ptb_offline(folder, monkeypatch):
    """Downloads fail. Returns the empty folder in which PTB is looked for first."""
    import pooch

    def retrieve(*args, **options):
        raise ConnectionError

    monkeypatch.setattr(pooch, "retrieve", retrieve)
    monkeypatch.setattr(pooch, "os_cache", lambda name: folder / "cache")
    (folder / "cache/ptb").mkdir(parents=True)
    return folder / "cache/ptb"


def tricky_texts():
    path = SHARED / "tricky_texts.json"
    if not path.exists():
        lacking("../shared/tricky_texts.json")
    return json.loads(path.read_text(encoding="utf-8"))
