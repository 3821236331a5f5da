"""The benchmarks' input, unpacked or derived once into .cache/."""

import lzma
import os
import random
import shutil
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from string import ascii_lowercase

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / ".cache"
DATA = Path(os.environ.get("SUBWORD_BENCHMARK_DATA", ROOT.parent / "shared" / "data"))
OTHER_LANGUAGES = ("ar", "de", "fi", "hi", "ja", "ko", "ru", "udhr", "zh")


class Unavailable(Exception):
    """A job or a contender can't run on this machine. The report gives the reason."""


def data_path(name: str) -> Path:
    if not (DATA / name).exists():
        raise Unavailable(f"there is no {DATA / name}; set SUBWORD_BENCHMARK_DATA to its root")
    return DATA / name


@cache
def hub_folder(model: str, *suffixes: str) -> Path:
    """With a published model's tokenizer files, and any others that end in these suffixes."""
    from subword.errors import SubwordError
    from subword.formats.huggingface.hub import fetch_files, fetch_tokenizer, list_files

    try:
        folder = fetch_tokenizer(model)
        if suffixes:
            files = list_files(model, folder.name) or []
            fetch_files(model, folder.name, [file for file in files if file.endswith(suffixes)])
    except SubwordError as error:
        raise Unavailable(str(error)) from None
    return folder


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """The file `.cache/data/name`, which `write(path)` makes if it is not there yet."""
    path = CACHE / "data" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{os.getpid()}.{path.name}")
        try:
            write(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return path


def corpus(language: str) -> Path:
    """A corpus as plain text. "mixed" is all of them but English, joined.

    "random" is 16 MB of random letters, in words so long that hardly any comes twice.
    """
    if language == "random":
        return cached("random.txt", _write_random_words)

    def unpack(path: Path) -> None:
        with open(path, "wb") as target:
            for name in OTHER_LANGUAGES if language == "mixed" else [language]:
                with lzma.open(data_path(f"text/{name}.txt.xz")) as source:
                    shutil.copyfileobj(source, target)

    return cached(f"{language}.txt", unpack)


def _write_random_words(path: Path) -> None:
    rng = random.Random(0)
    with open(path, "w", encoding="ascii", newline="\n") as file:
        while file.tell() < 16_000_000:
            words = ("".join(rng.choices(ascii_lowercase, k=rng.randint(6, 14))) for _ in range(30))
            file.write(" ".join(words) + "\n")


def sample(source: Path, every: int) -> Path:
    """One line in `every`, for work that would take too long over all of them."""

    def thin_out(path: Path) -> None:
        with open(source, "rb") as lines:
            path.write_bytes(b"".join(islice(lines, 0, None, every)))

    return cached(f"{source.stem}.every{every}.txt", thin_out)


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def read_lines(path: str | Path) -> list[str]:
    with open(path, encoding="utf-8", newline="\n") as file:
        return [line.removesuffix("\n") for line in file]
