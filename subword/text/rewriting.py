"""The normalising steps that have settings, which published models ask for."""

from base64 import b64decode
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import Any

from subword._kernels.text import charsmap as mapping
from subword._kernels.text import rewriters
from subword._util.checks import check_bool, check_choice, check_text, check_texts
from subword.errors import SettingError
from subword.text.metaspace import ESCAPES, MARK
from subword.text.normalizing import Step
from subword.text.split_patterns import SplitPattern

#: The one regular expression that has a compiled loop.
SPACE_RUNS = " {2,}"


def replace_text(text: str, content: str) -> Step:
    if not check_text("the text to replace", text):
        raise SettingError("the text to replace can't be empty")
    return _step(
        "replace_text",
        partial(rewriters.Replace, text, content, False),
        {"text": text, "content": content},
        goes_by_words=" " not in text,
        growth=len(check_text("content", content)) / len(text),
    )


def replace_pattern(pattern: str, content: str) -> Step:
    if pattern == SPACE_RUNS:
        compile = partial(rewriters.Replace, "  ", content, True)
    else:
        compile = partial(rewriters.ReplaceMatches, SplitPattern(pattern).matches, content)
    return _step(
        "replace_pattern",
        compile,
        {"pattern": pattern, "content": content},
        goes_by_words=(pattern, content) == (SPACE_RUNS, " "),
        growth=1 + len(check_text("content", content)),
    )


def prepend(content: str) -> Step:
    growth = 1 + len(check_text("content", content))
    return _step(
        "prepend", partial(rewriters.Prepend, content), {"content": content}, growth=growth
    )


def strip(left: bool, right: bool) -> Step:
    sides = {"left": check_bool("left", left), "right": check_bool("right", right)}
    return _step("strip", partial(rewriters.Strip, left, right), sides)


def precompiled(charsmap: str) -> Step:
    """SentencePiece's table, in base64, as Hugging Face applies it."""
    table = _table(charsmap)
    return _step(
        "precompiled",
        partial(mapping.Precompiled, table),
        {"charsmap": charsmap},
        goes_by_words=not table.reads_spaces,
        growth=table.longest_replacement,
    )


def sentencepiece(
    charsmap: str = "",
    kept: Iterable[str] = (),
    mark: str = " ",
    dummy: str | None = None,
    squeezes: bool = False,
) -> Step:
    """SentencePiece's normaliser. `kept` are the pieces that it leaves alone, `mark` stands for a
    space, `dummy` is where one more goes, and `squeezes` removes extra spaces."""
    table, kept = _table(charsmap), tuple(check_texts("kept", kept))
    settings: dict[str, Any] = {
        "kept": kept,
        "mark": check_choice("mark", mark, (" ", MARK)),
        "dummy": check_choice("dummy", dummy, (None, "prefix", "suffix")),
        "squeezes": check_bool("squeezes", squeezes),
    }
    return _step(
        "sentencepiece",
        partial(mapping.SentencePiece, table, *settings.values()),
        {"charsmap": charsmap, **settings},
        goes_by_words=not (table.reads_spaces or dummy == "suffix" or " " in "".join(kept)),
        growth=1 + table.longest_replacement,
    )


@cache
def marking_steps() -> tuple[Step, ...]:
    """Those that put a mark before a text and for each space, and lose nothing."""
    return (*(replace_text(*pair) for pair in ESCAPES), prepend(MARK), replace_text(" ", MARK))


def marks_spaces(step: Step, mark: str) -> bool:
    """Whether all that it does is to write the mark for each space, or for each run of them."""
    return step in (replace_text(" ", mark), replace_pattern(SPACE_RUNS, mark))


def without_marking(steps: Iterable[Step]) -> tuple[Step, ...]:
    """The steps that change words, and not the spaces between them."""
    return tuple(
        sentencepiece(dict(step.settings)["charsmap"]) if step.name == "sentencepiece" else step
        for step in steps
        if step not in marking_steps() and not marks_spaces(step, MARK)
    )


def from_record(record: Mapping[str, Any]) -> Step:
    makers: list[Callable[..., Step]] = [replace_text, replace_pattern, prepend, strip]
    by_name = {make.__name__: make for make in (*makers, precompiled, sentencepiece)}
    settings = dict(record)
    return by_name[check_choice("a step", settings.pop("name"), by_name)](**settings)


def _step(name: str, compile: Any, settings: dict[str, Any], **facts: Any) -> Step:
    return Step(name, compile, False, False, tuple(settings.items()), **facts)


@lru_cache(8)
def _table(charsmap: str) -> mapping.Charsmap:
    return mapping.Charsmap(b64decode(check_text("a charsmap", charsmap), validate=True))
