"""Saving a classifier in our own file, and opening that or fastText's."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from subword._util.checks import check_float
from subword._util.documents import check_header, inconsistencies, parse_json
from subword._util.files import StrPath
from subword.classify.fasttext import SupervisedModel
from subword.classify.linear import LinearModel
from subword.classify.model import Model
from subword.errors import FormatError, MissingFileError, without_secrets
from subword.formats.safetensors_file import TensorFile, write_tensors
from subword.formats.vectors import fasttext
from subword.formats.vectors.detect import detect

FORMAT, VERSION = "subword-classifier", 1
_KINDS: dict[str, type[Model]] = {kind.KIND: kind for kind in (LinearModel, SupervisedModel)}


def write_model(path: StrPath, model: Model, settings: Mapping[str, Any]) -> None:
    record, arrays = model.to_parts()
    document = {"kind": model.KIND, "settings": settings, "model": record}
    # An array and not metadata, since the format caps the size of its header.
    arrays["document"] = np.frombuffer(json.dumps(document, ensure_ascii=False).encode(), np.uint8)
    write_tensors(path, arrays, {"format": FORMAT, "version": str(VERSION)})


def is_classifier(path: StrPath) -> bool:
    match _detect(path):
        case "subword":
            return TensorFile(path).metadata.get("format") == FORMAT
        case "fasttext":
            return fasttext.read_arguments(path).model == fasttext.SUPERVISED
    return False


def read_model(path: StrPath) -> tuple[Model, dict[str, Any]]:
    """The model, and its settings."""
    if not is_classifier(path):
        raise FormatError(
            f"{os.fspath(path)} is not a classifier, or is cut short; name one of ours, or a "
            "supervised fastText .bin or .ftz"
        )
    with inconsistencies(path):
        return _read_ours(path) if _detect(path) == "subword" else _read_fasttext(path)


def _detect(path: StrPath) -> str | None:
    if "://" in os.fspath(path) and not os.path.exists(path):
        name = without_secrets(os.fspath(path))
        raise MissingFileError(f"can't read {name}: a model opens from a file; download it first")
    return detect(path)


def _read_ours(path: StrPath) -> tuple[Model, dict[str, Any]]:
    file = TensorFile(path)
    version = str(file.metadata.get("version"))
    header = file.metadata | {"version": int(version) if version.isdecimal() else version}
    check_header(header, FORMAT, VERSION, path)
    arrays = file.arrays()
    document = parse_json(arrays["document"].tobytes().decode(), path)
    settings = dict(document["settings"])
    if settings.get("calibration_error") is not None:
        check_float("calibration_error", settings["calibration_error"], maximum=1)
    return _KINDS[document["kind"]].from_parts(document["model"], arrays), settings


def _read_fasttext(path: StrPath) -> tuple[Model, dict[str, Any]]:
    model = SupervisedModel.from_file(fasttext.read_bin(path))
    losses = ("hierarchical softmax", "negative sampling", "softmax", "one-vs-all")
    names = ("dim", "epochs", "word_ngrams", "min_n", "max_n", "buckets")
    settings = {name: getattr(model.arguments, name) for name in names}
    return model, {"loss": losses[model.arguments.loss - 1], **settings}
