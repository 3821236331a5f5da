"""Models by their name on the Hugging Face hub, through its client's cache and offline mode."""

import glob
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from subword._util.extras import require
from subword._util.files import StrPath
from subword.errors import FileError, MissingFileError, SettingError, SubwordError, without_secrets

_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
# A mistyped file name should fail at once, and not be sent to the hub.
_FILE_SUFFIXES = (".json", ".txt", ".tiktoken", ".bpe", ".codes", ".model", ".bin", ".vec", ".gz")

#: The files that make a tokenizer. One left over from another tokenizer would mislead.
TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt"),
)
#: Those that we keep with a tokenizer and do not interpret.
CARRIED_FILES = (
    *("chat_template.jinja", "chat_template.json", "normalizer.json"),
    "additional_chat_templates/*.jinja",
)
TOKENIZER_PATTERNS = TOKENIZER_FILES + CARRIED_FILES
# Other libraries cache only what they read. A tokenizer.json says all that the first three say.
_REPEATS = ("vocab.txt", "vocab.json", "merges.txt")
_PAPERS = ("*.md", "LICENSE*", "NOTICE*", "*.png", "*.jpg", "*.pdf")

_BUSY = (429, 503)
_PAUSES = (0.5, 2.0)


def is_model_name(source: StrPath) -> bool:
    """Whether `source` can only mean a model on the hub. What is on the disk always comes first.

    >>> is_model_name("google-bert/bert-base-uncased"), is_model_name("models/tokenizer.json")
    (True, False)
    """
    return (
        isinstance(source, str)
        and _NAME.fullmatch(source) is not None
        and not source.lower().endswith(_FILE_SUFFIXES)
        and not os.path.lexists(source)
    )


def check_revision(source: StrPath, revision: str | None, *, is_name: bool) -> None:
    if revision is None:
        return
    if not isinstance(revision, str) or not revision.strip():
        raise SettingError(
            f"revision= (--revision) must name a branch, a tag or a commit, not {revision!r}"
        )
    if not is_name:
        raise SettingError(
            f"revision= (--revision) is for a model on the hub, and {os.fspath(source)} is a "
            "path; leave it out"
        )


def fetch_tokenizer(name: str, revision: str | None = None) -> Path:
    """A folder in the hub's cache that holds the model's tokenizer files. Never write to it.

    The folder's name is the commit.
    """
    return _snapshot(name, revision, [*TOKENIZER_PATTERNS, "config.json"], quiet=True)


def fetch_files(name: str, commit: str, files: Iterable[str]) -> None:
    """Add these files to the folder that `fetch_tokenizer` gave."""
    _snapshot(name, commit, [glob.escape(file) for file in files], quiet=False)


def list_files(name: str, commit: str) -> list[str] | None:
    """All that the repository holds, or None if neither the cache nor the hub can tell."""
    import huggingface_hub

    # An older client keeps no list, and each has errors of its own.
    with suppress(Exception):
        return sorted(f.path for f in huggingface_hub.get_cached_repo_tree(name, revision=commit))
    with suppress(Exception):
        return sorted(huggingface_hub.list_repo_files(name, revision=commit))
    return None


@contextmanager
def shown_as(name: StrPath, folder: Path) -> Iterator[None]:
    """Errors name the model as it was typed, since its place in the cache means nothing."""
    try:
        yield
    except SubwordError as error:
        if is_model_name(name):
            error.args = (str(error).replace(str(folder), os.fspath(name)),)
        raise


def _snapshot(name: str, revision: str | None, patterns: Sequence[str], *, quiet: bool) -> Path:
    purpose = f"there is no file or folder {name}, and looking for it on the Hugging Face hub"
    hub = require("huggingface_hub", extra="hub", purpose=purpose)
    from huggingface_hub import errors
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            # To tqdm, None means "unless on a terminal".
            super().__init__(*args, **options | {"disable": quiet or None})  # type: ignore[no-untyped-call]

    def download(**options: Any) -> Path:
        usual = {"revision": revision, "allow_patterns": list(patterns), "tqdm_class": Bar}
        return Path(hub.snapshot_download(name, **usual | options))

    for pause in (*_PAUSES, None):
        try:
            return download()
        # Besides its own errors, the client passes on those of the HTTP library that it uses.
        except Exception as error:
            failure = error
        if pause is None or _status(failure) not in _BUSY:
            break
        time.sleep(pause)

    # A mirror may name a commit for "main" that it does not hold. transformers asks for the
    # default branch instead, and what it can load we should too.
    if revision is None and _status(failure) == 404:
        with suppress(Exception):
            return download(revision=hub.HfApi().resolve_revision(name))

    partial = None
    # Only a client that has this error can tell whether the cache is whole.
    if hasattr(errors, "IncompleteSnapshotError"):
        try:
            folder = download(local_files_only=True, ignore_patterns=[*_REPEATS, *_PAPERS])
            if not (folder / "tokenizer.json").exists():
                download(local_files_only=True, ignore_patterns=list(_PAPERS))
            if isinstance(failure, errors.LocalEntryNotFoundError):
                return folder
        except (OSError, ValueError) as error:
            partial = re.search(r"are missing \((.+?)\)\.", str(error))
    # The client's error may hold a password, so it stays out of the traceback.
    raise _explained(failure, name, revision, partial and partial[1]) from None


def _status(error: BaseException | None) -> int | None:
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            return int(response.status_code)
        error = error.__cause__
    return None


def _explained(error: Exception, name: str, revision: str | None, lacking: str | None) -> FileError:
    from huggingface_hub import constants, errors

    status, missing = _status(error), f"there is no file or folder {name}"
    answer = f" (status {status})" if status else ""
    if isinstance(error, errors.GatedRepoError):
        return FileError(
            f"{name} is a gated model{answer}; accept its terms on the hub, and run `hf auth login`"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return MissingFileError(
            f"{name} has no revision {revision!r} on the Hugging Face hub; name one of its "
            "branches, tags or commits"
        )
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        # The hub answers 401 both for a private model and for none.
        return MissingFileError(
            f"{missing}, and no public model of that name on the Hugging Face hub{answer}; check "
            "the spelling, or run `hf auth login` if it is private"
        )
    if status in (401, 403):
        return FileError(
            f"the Hugging Face hub refused access to {name}{answer}; check the spelling, and your "
            "token with `hf auth whoami`"
        )
    if status == 429 or (status or 0) >= 500:
        state = "limits your requests" if status == 429 else "is out of service"
        return FileError(f"can't get {name}: the Hugging Face hub {state}{answer}; try again later")
    if constants.HF_HUB_OFFLINE:
        if lacking:
            return MissingFileError(
                f"the Hugging Face cache has only a part of {name}, without {lacking}; unset "
                "HF_HUB_OFFLINE"
            )
        return MissingFileError(
            f"{missing}, and the Hugging Face cache has no such model"
            f"{f' at the revision {revision!r}' if revision else ''}; check the spelling, or unset "
            "HF_HUB_OFFLINE"
        )
    cause = error.__cause__ or error
    reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
    reason = re.sub(r"Bearer .*|\bhf_[A-Za-z0-9]{8,}", "...", without_secrets(reason))
    if lacking:
        return FileError(
            f"the Hugging Face cache has only a part of {name}, and the hub did not supply "
            f"{lacking} ({reason}); check the connection"
        )
    absent = isinstance(error, errors.LocalEntryNotFoundError | errors.HfHubHTTPError)
    return (MissingFileError if absent else FileError)(
        f"{missing}, and the Hugging Face hub did not supply it ({reason}); check the spelling and "
        "the connection"
    )
