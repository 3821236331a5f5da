"""The Penn Treebank, as the textbook reads it: from a folder, or downloaded once."""

from __future__ import annotations

import logging
import os
import tempfile
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from subword._util.checks import check_int
from subword._util.files import StrPath, atomic_file, file_errors
from subword.corpus.reader import Corpus
from subword.errors import FileError, MissingFileError
from subword.skipgram.data import MAX_NEGATIVES, MAX_WINDOW, SkipGramData
from subword.skipgram.loader import SkipGramLoader
from subword.tokenizers.base import Tokenizer
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.torch.devices import Device

URL = "https://d2l-data.s3-accelerate.amazonaws.com/ptb.zip"
SHA1 = "319d85e578af0cdc590547f26231e4e31cdf1e42"
FILE_NAME = "ptb.train.txt"
TIMEOUT_SECONDS = 15


def read_ptb(root: StrPath | None = None) -> list[list[str]]:
    """The training set's sentences, each a list of words.

    `root` is a folder that holds ptb.train.txt. Without it, the file is downloaded and cached.
    """
    return [words for line in Corpus(find_ptb(root)).texts() if (words := line.split())]


def load_data_ptb(
    batch_size: int,
    max_window_size: int,
    num_noise_words: int,
    *,
    root: StrPath | None = None,
    tokenizer: Tokenizer | None = None,
    subsample: float | None = 1e-4,
    device: Device | None = "cpu",
    seed: int = 0,
) -> tuple[SkipGramLoader, Vocab]:
    """A loader of PTB's batches, and the word vocabulary. Each pass is a new epoch.

    Batches are tensors on `device`, or with None NumPy arrays. `loader.data` is the `SkipGramData`.
    `subsample` is the book's t; None keeps every occurrence.
    """
    check_int("batch_size", batch_size, minimum=1)
    check_int("max_window_size", max_window_size, minimum=1, maximum=MAX_WINDOW)
    check_int("num_noise_words", num_noise_words, maximum=MAX_NEGATIVES)
    if device is not None:
        from subword.torch.devices import resolve_device

        device = resolve_device(device)
    data = SkipGramData(
        find_ptb(root),
        tokenizer=tokenizer,
        window=max_window_size,
        negatives=num_noise_words,
        subsample=subsample,
        seed=seed,
    )
    return SkipGramLoader(data, batch_size, device=device), data.vocab


def find_ptb(root: StrPath | None) -> Path:
    if root is not None:
        path = Path(root).expanduser() / FILE_NAME
        if not path.is_file():
            raise MissingFileError(
                f"there is no {FILE_NAME} in {os.fspath(root)}; "
                "name the folder that holds it, or leave `root` out to download it"
            )
        return path
    import pooch

    path = Path(pooch.os_cache("subword")) / "ptb" / FILE_NAME
    if not path.is_file():
        _download(path)
    return path


def _download(path: Path) -> None:
    import pooch

    cure = f"put {FILE_NAME} in {path.parent}, or name its folder with `root`"
    with file_errors("write", path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    # pooch would print its own account of the download.
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with tempfile.TemporaryDirectory(prefix="subword-") as folder:
            downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
            archive = pooch.retrieve(URL, f"sha1:{SHA1}", path=folder, downloader=downloader)
            with zipfile.ZipFile(archive) as members:
                text = members.read(f"ptb/{FILE_NAME}")
    except OSError as error:
        raise FileError(f"can't download {URL} ({type(error).__name__}); {cure}") from error
    except ValueError as error:
        raise FileError(f"the file at {URL} has the wrong SHA-1; {cure}") from error
    finally:
        logger.setLevel(level)
    with atomic_file(path) as file:
        file.write(text)
