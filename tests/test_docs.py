"""Every example in the README, the docs and the docstrings runs."""

import doctest
import importlib
import pkgutil
import re
import warnings
from pathlib import Path

import pytest

import subword
from tests.support.shared_data import keep_ptb_offline

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def modules_with_examples():
    for module in pkgutil.walk_packages(subword.__path__, "subword."):
        if not module.name.startswith("subword._kernels."):
            source = Path(module.module_finder.find_spec(module.name).origin)
            if ">>> " in source.read_text(encoding="utf-8"):
                yield module.name


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_on_a_page_run(page, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keep_ptb_offline(tmp_path_factory.mktemp("home"), monkeypatch)
    namespace = {"__name__": "example"}
    with warnings.catch_warnings():
        warnings.simplefilter("default", subword.SubwordWarning)
        for source in examples(page):
            if ">>> " in source:
                test = doctest.DocTestParser().get_doctest(source, namespace, page.name, None, 0)
                result = doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False)
                assert not result.failed
                namespace = test.globs
            else:
                exec(compile(source, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_examples_in_docstrings_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testmod(importlib.import_module(name), optionflags=FLAGS)
    assert result.attempted and not result.failed
