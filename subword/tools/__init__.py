"""Work on whole corpora and models: measuring, adapting, packing, and using a cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subword.tools.adapting import Adaptation, adapt
    from subword.tools.cluster import train_on_cluster
    from subword.tools.converting import convert
    from subword.tools.model_folder import save_model
    from subword.tools.packed import PackedCorpus
    from subword.tools.packing import pack
    from subword.tools.translation import Segmenter

__all__ = [
    "Adaptation",
    "PackedCorpus",
    "Segmenter",
    "adapt",
    "convert",
    "pack",
    "save_model",
    "train_on_cluster",
]

# Each name is imported at first use, so that a program pays only for what it touches.
_HOMES = {
    "Adaptation": "adapting",
    "adapt": "adapting",
    "save_model": "model_folder",
    "PackedCorpus": "packed",
    "Segmenter": "translation",
    "convert": "converting",
    "pack": "packing",
    "train_on_cluster": "cluster",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'subword.tools' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"subword.tools.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
