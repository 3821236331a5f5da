"""Optional dependencies, imported at first use."""

from importlib import import_module
from types import ModuleType

from subword.errors import MissingExtraError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say in one line how to get it."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise MissingExtraError(
            f"{purpose} needs {package}, from the [{extra}] extra: run `pip install {package}`"
        ) from None
