"""Writes vectors in the format that the output's name stands for."""

from typing import Any

import subword


def format_of(output: str) -> str:
    from subword.vectors.storage import format_named_by

    return format_named_by(output) or "subword"


def check_holds(output: str, like: "subword.Vectors | None", **options: Any) -> None:
    """Fail now if the format can't hold vectors made from `like`, or else with these options."""
    from subword.vectors.storage import check_format_holds

    if like is not None and like.settings:
        has_subwords = like.tokenizer is not None
        options = {"tokenizer": like.tokenizer, "combine": like.combine, "subwords": has_subwords}
        options["lowercase"] = like.settings.get("lowercase", False)
    if (format := format_of(output)) != "subword":
        deciding = options.keys() & {"tokenizer", "combine", "subwords", "lowercase"}
        check_format_holds(format, **{name: options[name] for name in deciding})


def write_vectors(vectors: "subword.Vectors", output: str) -> None:
    """`check_targets` has allowed `output`."""
    if (format := format_of(output)) == "subword":
        vectors.save(output, overwrite=True)
    else:
        vectors.export(output, format=format, overwrite=True)
