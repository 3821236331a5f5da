"""Which of a pretrained model's files go into a changed copy, and whether they are all there."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from subword._util.documents import inconsistencies, read_json
from subword._util.files import file_errors, read_text
from subword.errors import FormatError, MissingFileError
from subword.formats.safetensors_file import may_have_axis
from subword.tools.adaptation.weights import count_rows

# Earlier states of the model, and files that are no part of it.
_IGNORED = ("checkpoint-*", "last-checkpoint", ".*", "__pycache__", "__MACOSX")
# The names under which transformers looks for weights that we can't change.
_FRAMEWORK_WEIGHTS = ("pytorch_model*", "tf_model*", "flax_model*")
# Files and folders with the same model in another form. A copy would keep the old rows.
_OTHER_FORMS = (
    *_FRAMEWORK_WEIGHTS,
    *("*.ckpt*", "*.h5", "*.msgpack", "*.ot", "*.gguf", "*.onnx*", "*.tflite", "*.mlmodel"),
    *("*.mlpackage", "onnx", "openvino*", "coreml", "original", "consolidated*.pth"),
    *("optimizer.pt", "optimizer.bin"),
)
# These may be the whole model once more, or a head that it needs.
_TORCH_FILES = ("*.pt", "*.pth", "*.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json")
# The layers that sentence-transformers puts on top of a model, which know nothing of tokens.
_LAYER = re.compile(r"\d+_(Dense|LayerNorm|CNN|LSTM|WeightedLayerPooling)")
_SHARD = re.compile(r"(.+-)\d{5}-of-(\d{5})\.safetensors")


@dataclass(frozen=True)
class ModelFiles:
    """Each file is named from the model's folder, with `/`."""

    #: The safetensors files at the top, which get the new rows.
    weights: list[str]
    #: All else that the copy needs, the tokenizer included.
    others: list[str]
    #: Files and folders with the old rows, in a form that we can't change.
    left_out: list[str]


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def files_in(folder: Path) -> list[str]:
    """A dead link is listed and a locked folder is an error, so that nothing is left out unseen."""
    names = []
    with file_errors("read", folder):
        entries = [entry for entry in sorted(folder.iterdir()) if not matches(entry.name, _IGNORED)]
        for entry in entries:
            if not entry.is_dir():
                names.append(entry.name)
            elif not folder.resolve().is_relative_to(entry.resolve()):
                names += [f"{entry.name}/{name}" for name in files_in(entry)]
    return names


def sort_files(model: str, names: Sequence[str]) -> ModelFiles:
    """By their names alone, so that a model is refused before its weights are downloaded."""
    paths = [PurePosixPath(name) for name in names]
    paths = [path for path in paths if not any(matches(part, _IGNORED) for part in path.parts)]
    changeable = {path.parent for path in paths if path.suffix == ".safetensors"}
    weights, others, left_out = [], [], set()
    for path in paths:
        inner = len(path.parts) > 1
        if inner and matches(path.parts[0], _OTHER_FORMS):
            left_out.add(path.parts[0])
        elif inner and path.name in _VOCABULARIES:
            raise _second_model(model, str(path))
        elif inner and matches(path.name, _FRAMEWORK_WEIGHTS) and path.parent not in changeable:
            others.append(str(path))
        elif matches(path.name, _OTHER_FORMS):
            left_out.add(str(path))
        elif not inner and path.suffix == ".safetensors":
            weights.append(path.name)
        else:
            others.append(str(path))
    if not weights and (found := [*sorted(left_out), *filter(_is_tensor_file, others)]):
        first = min(found, key=lambda name: not matches(name, _FRAMEWORK_WEIGHTS))
        if first.endswith(".safetensors"):
            raise FormatError(
                f"{model} has its weights in {first}, apart from its tokenizer; put the two in "
                "one folder, and name that"
            )
        raise FormatError(
            f"{model} has its weights as {first}, and only safetensors can be changed; load it "
            "in transformers and call save_pretrained"
        )
    return ModelFiles(weights, others, sorted(left_out))


def inspect_files(model: str, folder: Path, files: ModelFiles) -> ModelFiles:
    """Once they are in `folder`: refuse a part of a model, and set aside what has the old rows."""
    _check_shards(model, folder, files)
    if not files.weights:
        return files
    _check_layers(model, folder, files)
    rows, stale = count_rows(folder), []
    for name in filter(_is_tensor_file, files.others):
        path = PurePosixPath(name)
        if not _LAYER.fullmatch(path.parent.name) and may_have_axis(folder / name, rows):
            if path.suffix == ".safetensors" or matches(path.name, _FRAMEWORK_WEIGHTS):
                raise _second_model(model, name)
            stale.append(name)
    others = [name for name in files.others if name not in stale]
    return ModelFiles(files.weights, others, sorted([*files.left_out, *stale]))


def _is_tensor_file(name: str) -> bool:
    base = name.rpartition("/")[2]
    patterns = ("*.safetensors", *_TORCH_FILES, *_FRAMEWORK_WEIGHTS)
    return base != "training_args.bin" and matches(base, patterns)


def _second_model(model: str, name: str) -> FormatError:
    return FormatError(
        f"{model} holds a second model, whose {name} would lack the new words; name a folder "
        "that holds only one"
    )


def _check_shards(model: str, folder: Path, files: ModelFiles) -> None:
    needed: set[str] = set()
    for name in files.others:
        if "/" not in name and matches(name, ["*.safetensors.index*.json"]):
            with inconsistencies(folder / name):
                needed.update(map(str, read_json(folder / name)["weight_map"].values()))
    for shard in filter(None, map(_SHARD.fullmatch, files.weights)):
        count = shard[2]
        needed.update(f"{shard[1]}{n:05}-of-{count}.safetensors" for n in range(1, int(count)))
        if shard[1] == "model-":
            needed.add("model.safetensors.index.json")
    if absent := needed - {*files.weights, *files.others}:
        raise MissingFileError(f"{model} lacks {min(absent)} of its shards; get a whole copy")


def _check_layers(model: str, folder: Path, files: ModelFiles) -> None:
    if "modules.json" not in files.others:
        return
    with inconsistencies(folder / "modules.json"):
        layers = [
            os.path.normpath(module["path"])
            for module in json.loads(read_text(folder / "modules.json"))
            # Normalize has no files.
            if module["path"] and not module["type"].endswith("Normalize")
        ]
    for layer in layers:
        inside = [name for name in files.others if name.startswith(f"{layer}/")]
        if layer != "." and not any(map(_is_tensor_file if _LAYER.match(layer) else bool, inside)):
            raise MissingFileError(
                f"{model} lacks the layer {layer} that its modules.json names; get a whole copy"
            )
