"""A short look at what an object holds: for its repr, and in colour for a notebook."""

from collections.abc import Callable, Iterable
from typing import Any

LONGEST_SHOWN = 24
# Translucent, so that the text stays readable in a light theme and in a dark one.
_COLOURS = ("#4e79a755", "#f28e2b55", "#59a14f55", "#e1575955", "#b07aa155")
_TOKEN_STYLE = "white-space:pre-wrap;unicode-bidi:isolate;padding:1px 2px;border-radius:3px"


def ends(items: Any, each: int = 3) -> list[Any]:
    """The first few and the last few, around an Ellipsis."""
    if len(items) <= 2 * each + 1:
        return list(items)
    return [*items[:each], ..., *items[-each:]]


def short_repr(item: object) -> str:
    is_long = isinstance(item, str) and len(item) > LONGEST_SHOWN
    return repr(str(item)[:LONGEST_SHOWN] + "…" if is_long else item)


def glimpse(items: Any, each: int = 3, show: Callable[[Any], str] = short_repr) -> str:
    """
    >>> glimpse(range(100), 2)
    '[0, 1, ..., 98, 99]'
    """
    return f"[{', '.join('...' if item is ... else show(item) for item in ends(items, each))}]"


def coloured(tokens: Iterable[Any], caption: str = "") -> str:
    """HTML with each token on its own colour. What has no picture, such as a tab, is spelled."""
    from html import escape

    spans = []
    for place, token in enumerate(tokens):
        if token is ...:
            spans.append("…")
            continue
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in token)
        style = f"background:{_COLOURS[place % len(_COLOURS)]};{_TOKEN_STYLE}"
        spans.append(f'<span style="{style}">{escape(text)}</span>')
    heading = f"{escape(caption)}<br>" if caption else ""
    # A notebook would typeset what lies between two dollar signs, but leaves <pre> alone.
    return f'<pre style="white-space:pre-wrap;line-height:1.8">{heading}{" ".join(spans)}</pre>'


class ShownTokens(list[str]):
    """A list of tokens that a notebook shows in colour."""

    def _repr_html_(self) -> str:
        return coloured(ends(self, 1000))
