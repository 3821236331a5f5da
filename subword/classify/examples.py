"""Labelled texts: from fastText's format, from records, or from lists."""

from __future__ import annotations

import json
import math
import numbers
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np

from subword._util.checks import check_text
from subword._util.progress import Progress, stage
from subword.classify.model import LABEL_PREFIX, Label, listed
from subword.corpus.reader import NO_FIELDS, Corpus, as_corpus
from subword.corpus.sources import named_layout
from subword.errors import InputError, MissingFileError, SettingError, warn

#: A text, and the distinct names of its labels.
Example: TypeAlias = tuple[str, tuple[str, ...]]

# The prefix comes before the look behind, which makes the search many times faster.
_LABEL = re.compile(rf"{LABEL_PREFIX}(?<!\S{LABEL_PREFIX})(\S+)", re.ASCII)
# A list in a CSV cell, as Python, NumPy or JSON writes it.
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(-?\d++)""")
_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM.pattern})[,\s]*)*\]")
_ENDED = object()


def labelled_reading(
    files: Any, field: str | None, label_field: str | None, encoding: str
) -> dict[str, Any]:
    """The options for a `Corpus`. With no field named, only a file's name can mean records."""
    if field is None and label_field is None:
        plain = Corpus(files, encoding=encoding, as_plain_text=True)
        layouts = {named_layout(source) for source in plain.sources}
        if layouts == {"text"}:
            return {"encoding": encoding}
        # fastText's format is often saved as train.csv.
        may_be_lines = layouts <= {"text", "csv", "tsv"} and plain.is_rereadable
        if may_be_lines and _LABEL.search(next(plain.texts(), "")):
            return {"encoding": encoding, "as_plain_text": True}
    return {"encoding": encoding, "field": field or "text"}


def without_labels(line: str) -> str:
    return _LABEL.sub("", line)


def label_name(value: Any) -> str | None:
    """None for a missing label. A column with gaps has turned its whole numbers into floats.

    >>> label_name("__label__fig "), label_name(3.0), label_name(float("nan"))
    ('fig', '3', None)
    """
    if isinstance(value, str):
        return check_text("a label", value).strip().removeprefix(LABEL_PREFIX) or None
    if isinstance(value, numbers.Integral | np.bool_):
        return str(value)
    if isinstance(value, numbers.Real):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    if value is None or type(value).__name__ == "NAType":
        return None
    raise InputError(
        f"a label is a {type(value).__name__}; give each text a name or a number, or a list of them"
    )


class Examples:
    """A text whose label is missing is left out. An empty list says that no label applies."""

    def __init__(
        self,
        data: Any,
        labels: Iterable[Any] | None,
        field: str | None,
        label_field: str | None,
        label_separator: str | None,
        encoding: str,
    ) -> None:
        if label_separator is not None and not check_text("label_separator", label_separator):
            raise SettingError("label_separator= (--label-separator) is empty; leave it out")
        self._separator = label_separator
        self._label_field = check_text("label_field", label_field or "label")
        self._names_of = lru_cache(1 << 16, typed=True)(self._names_of_one)
        # The whole numbers among labels in a list, by name; None once there is another kind.
        self._numbers: dict[str, int] | None = None
        self._corpus: Corpus | None = None
        if labels is not None:
            if isinstance(data, str | os.PathLike | Corpus) or field or label_field:
                raise SettingError(
                    "labels= goes with a list of texts; for a file, leave it out, and name the "
                    "labels' column with label_field="
                )
            self._texts, self._labels = listed("texts", data), listed("labels", labels)
            self._numbers = {}
            return
        if isinstance(data, Mapping) or hasattr(data, "columns"):
            raise TypeError('give a table as two columns: table["text"], labels=table["label"]')
        if isinstance(data, Corpus):
            self._corpus = as_corpus(data, encoding=encoding, field=field)
            return
        files = list(data) if isinstance(data, Iterator) else data
        try:
            self._corpus = Corpus(files, **labelled_reading(files, field, label_field, encoding))
        except MissingFileError as error:
            if isinstance(data, str | os.PathLike):
                raise
            cause = str(error).partition(";")[0]
            raise MissingFileError(f"{cause}; if these are texts, give labels= too") from None

    @property
    def name(self) -> str:
        return "the list of texts" if self._corpus is None else self._corpus.name

    def as_given(self, names: list[str]) -> list[Label]:
        """Once they are read: labels that came in a list as whole numbers stay numbers."""
        return [name if self._numbers is None else self._numbers[name] for name in names]

    def read(self, progress: Progress = False) -> Iterator[Example]:
        labelled = unlabelled = 0
        pairs = self._of_lists() if self._corpus is None else self._of_files(self._corpus, progress)
        for text, value in pairs:
            if value is NO_FIELDS:
                parts = _LABEL.split(text)
                text, names = "".join(parts[::2]), tuple(dict.fromkeys(parts[1::2])) or None
            else:
                names = self._names(value)
            if names is not None:
                labelled += 1
                yield text, names
            elif text.strip():
                unlabelled += 1
        if not labelled and self._corpus is not None and self._corpus.field is None:
            raise InputError(
                f"{self.name} has no label; start each line with {LABEL_PREFIX}NAME, or for a "
                "table, name its columns with field= and label_field= (--field, --label-field)"
            )
        if not labelled:
            raise InputError(f"{self.name} has no label; give texts that have one")
        if unlabelled:
            warn(f"texts without a label were left out: {unlabelled:,} in {self.name}")

    def _of_lists(self) -> Iterator[tuple[str, Any]]:
        pairs = zip_longest(self._texts, self._labels, fillvalue=_ENDED)
        for index, (text, value) in enumerate(pairs):
            if text is _ENDED or value is _ENDED:
                short, long = ("texts", "labels") if text is _ENDED else ("labels", "texts")
                raise InputError(
                    f"there are {index:,} {short}, and more {long}; give each text one label, or "
                    "one list of labels"
                )
            if not (type(text) is str and text.isascii()):
                text = str(check_text(f"texts[{index}]", text))
            yield text, value

    def _of_files(self, corpus: Corpus, progress: Progress) -> Iterator[tuple[str, Any]]:
        with stage(progress, "Reading", corpus.size) as report:
            for count, (text, position, value) in enumerate(corpus.labelled(self._label_field)):
                if count % 4096 == 0:
                    report(position)
                yield text, value

    def _names(self, value: Any) -> tuple[str, ...] | None:
        if not isinstance(value, list | tuple | set | frozenset | np.ndarray):
            return self._names_of(value) if value.__hash__ else self._names_of_one(value)
        names = [self._name(each) for each in value]
        if len(names) > 2 and set(names) <= {"0", "1"}:
            raise InputError(
                "a text's labels are a row of zeros and ones; give the names or the numbers of the "
                "labels that apply"
            )
        return tuple(dict.fromkeys(filter(None, names)))

    def _names_of_one(self, value: Any) -> tuple[str, ...] | None:
        parts = [value]
        if isinstance(value, str):
            self._numbers = None if value.strip() else self._numbers
            if _LIST.fullmatch(value.strip()):
                return self._names(_items(value))
            parts = value.split(self._separator) if self._separator else _LABEL.findall(value)
        return tuple(dict.fromkeys(filter(None, map(self._name, parts or [value])))) or None

    def _name(self, value: Any) -> str | None:
        name = label_name(value)
        if name is not None and self._numbers is not None:
            if isinstance(value, str) or value % 1:
                self._numbers = None
            else:
                self._numbers[name] = bool(value) if name in ("True", "False") else int(value)
        return name


def _items(cell: str) -> Any:
    with suppress(ValueError):
        return json.loads(cell)
    return ["".join(item) for item in _ITEM.findall(cell)]
