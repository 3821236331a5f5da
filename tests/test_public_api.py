"""A program written against a release works in every later one."""

import ast
import doctest
import functools
import inspect
import pkgutil
from pathlib import Path

import numpy as np
import pytest

from scripts import make_reference
from tests.test_docs import PAGES, examples

ROOT = make_reference.ROOT
PROMISED = set((ROOT / "tests/public_api.txt").read_text(encoding="utf-8").splitlines())
CURE = "run `python scripts/make_reference.py`"


@functools.cache
def unpromised_attributes():
    names = make_reference.promised_names()
    classes = filter(inspect.isclass, map(pkgutil.resolve_name, names))
    bases = {base for cls in classes for base in cls.__mro__ if "subword" in base.__module__}
    ours = {key for base in bases for key in (*vars(base), *make_reference.fields_of(base))}
    allowed = {key for name, members in names.items() for key in (name.split(".")[-1], *members)}
    allowed |= {key for cls in (str, dict, Path, np.ndarray) for key in dir(cls)}
    return ours - allowed


def unpromised_names(source):
    """Imports are checked exactly. Types are not known, so an attribute is checked by its name."""
    names = make_reference.promised_names()
    packages = {name.rpartition(".")[0] for name in names}
    if ">>> " in source:
        source = "".join(each.source for each in doctest.DocTestParser().get_examples(source))
    paths, attributes = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            paths |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            paths |= {f"{node.module}.{each.name}" for each in node.names}
        elif isinstance(node, ast.Attribute):
            attributes.add(node.attr)
            for owner in {ast.unparse(node.value), f"subword.{ast.unparse(node.value)}"}:
                if owner in ("subword", "subword.tools"):
                    paths.add(f"{owner}.{node.attr}")
    paths = {path for path in paths if path.split(".")[0] == "subword"}
    return (paths - {*names, *packages}) | (attributes & unpromised_attributes())


def test_no_name_option_default_or_flag_is_lost():
    assert PROMISED - set(make_reference.promises()) == set()


def test_every_option_and_flag_is_promised():
    assert set(make_reference.promises()) - PROMISED == set(), CURE


def test_what_a_package_exports_is_promised():
    names = make_reference.promised_names()
    for package in {name.rpartition(".")[0] for name in names}:
        exported = getattr(pkgutil.resolve_name(package), "__all__", [])
        assert {f"{package}.{name}" for name in exported} - set(names) == set()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_use_only_promised_names(page):
    found = {name for source in examples(page) for name in unpromised_names(source)}
    assert found == set(), "add them to scripts/promised.txt, or keep them out of the docs"


def test_an_unpromised_name_is_found():
    source = "from subword.text import splitting\ntok.state, tok.vocab, tools.lines"
    assert unpromised_names(source) == {"subword.text.splitting", "state", "subword.tools.lines"}


def test_the_reference_pages_are_current():
    for page, text in [
        ("api", make_reference.api_page),
        ("commands", make_reference.commands_page),
    ]:
        assert (ROOT / f"docs/{page}.md").read_text(encoding="utf-8") == text(), CURE
