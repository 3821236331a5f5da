"""Models by their name on the Hugging Face hub, through its client's cache and offline mode."""

import os
import re
from pathlib import Path
from typing import Any

from subword._extras import require
from subword._files import StrPath
from subword.errors import FileError, MissingFileError

_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
# A mistyped file name should fail at once, and not be sent to the hub.
_FILE_SUFFIXES = (".json", ".txt", ".tiktoken", ".bpe", ".codes", ".model", ".bin", ".vec", ".gz")

_TOKENIZER_FILES = (
    *("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt", "config.json"),
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    "chat_template.jinja",
)
# Copies of the weights for other frameworks, which are most of a repository's size.
_OTHER_WEIGHTS = (
    *("*.bin", "*.pt", "*.pth", "*.ckpt*", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.tflite"),
    *("*.onnx*", "*.mlmodel", "onnx/*", "openvino/*", "coreml/*", "*.bin.index.json", ".git*"),
)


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


def fetch_tokenizer(name: str, revision: str | None = None) -> Path:
    """A folder in the hub's cache that holds the model's tokenizer files. Never write to it."""
    return _snapshot(name, revision, quiet=True, allow_patterns=list(_TOKENIZER_FILES))


def fetch_model(name: str, revision: str | None = None) -> Path:
    """Like `fetch_tokenizer`, with the safetensors weights and the rest of the model."""
    return _snapshot(name, revision, quiet=False, ignore_patterns=list(_OTHER_WEIGHTS))


def _snapshot(name: str, revision: str | None, *, quiet: bool, **patterns: list[str]) -> Path:
    purpose = f"there is no file or folder {name}, and looking for it on the Hugging Face hub"
    hub = require("huggingface_hub", extra="hub", purpose=purpose)
    from huggingface_hub import constants, errors
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            # To tqdm, None means "unless on a terminal".
            super().__init__(*args, **options | {"disable": quiet or None})  # type: ignore[no-untyped-call]

    missing = f"there is no file or folder {name}"
    try:
        return Path(hub.snapshot_download(name, revision=revision, tqdm_class=Bar, **patterns))
    except errors.GatedRepoError as error:
        raise FileError(
            f"{name} is a gated model; accept its terms on the hub, and run `hf auth login`"
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise MissingFileError(
            f"{missing}, and no public model of that name on the Hugging Face hub; check the "
            "spelling, or run `hf auth login` if it is private"
        ) from error
    except Exception as error:
        # Other libraries cache only the files that they need, and offline those may be enough.
        if partial := getattr(error, "snapshot_path", None):
            return Path(partial)
        if constants.HF_HUB_OFFLINE:
            raise MissingFileError(
                f"{missing}, and the Hugging Face cache has no such model; check the spelling, or "
                "unset HF_HUB_OFFLINE"
            ) from error
        # Besides its own errors, the client passes on those of the HTTP library that it uses.
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
        absent = isinstance(error, errors.LocalEntryNotFoundError | errors.HfHubHTTPError)
        raise (MissingFileError if absent else FileError)(
            f"{missing}, and the Hugging Face hub did not supply it ({reason}); check the "
            "spelling and the connection"
        ) from error
