"""Write docs/tutorial.ipynb from docs/tutorial.md."""

import doctest
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parents[1] / "docs/tutorial.md"
NOTEBOOK = PAGE.with_suffix(".ipynb")


def code_cells(block: str) -> Iterator[str]:
    """A cell shows only its last value, so each example with a result ends one."""
    if ">>> " not in block:
        yield block
        return
    source = ""
    for example in doctest.DocTestParser().get_examples(block):
        source += example.source
        if example.want:
            yield source
            source = ""
    if source:
        yield source


def cells(page: str) -> Iterator[dict[str, Any]]:
    for place, part in enumerate(re.split(r"^```python\n(.*?)^```$", page, flags=re.M | re.S)):
        if place % 2:
            for source in code_cells(part):
                yield cell("code", source) | {"execution_count": None, "outputs": []}
        elif part.strip():
            yield cell("markdown", part)


def cell(kind: str, source: str) -> dict[str, Any]:
    return {"cell_type": kind, "metadata": {}, "source": source.strip().splitlines(keepends=True)}


def notebook() -> str:
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    document = {
        "cells": list(cells(PAGE.read_text(encoding="utf-8"))),
        "metadata": {"kernelspec": kernel, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    NOTEBOOK.write_text(notebook(), encoding="utf-8")
