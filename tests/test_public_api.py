"""A program written against a release works in every later one."""

from scripts import make_reference

ROOT = make_reference.ROOT
PROMISED = set((ROOT / "tests/public_api.txt").read_text(encoding="utf-8").splitlines())
CURE = "run `python scripts/make_reference.py`"


def test_no_name_argument_or_flag_is_lost():
    assert PROMISED - set(make_reference.promises()) == set()


def test_whatever_is_public_is_promised():
    assert set(make_reference.promises()) - PROMISED == set(), CURE


def test_the_reference_pages_are_current():
    for page, text in [
        ("api", make_reference.api_page),
        ("commands", make_reference.commands_page),
    ]:
        assert (ROOT / f"docs/{page}.md").read_text(encoding="utf-8") == text(), CURE
