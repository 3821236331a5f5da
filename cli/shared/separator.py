"""The options of `encode` and `decode` for subword-nmt's `@@ ` text."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

import subword
from subword import tools

from . import options

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus
    from subword.tools.lines.separated import SeparatedLines

separator_option = options.text(
    "--separator", "TEXT", "Pieces as subword-nmt has them: with @@ they are `tall@@ est`."
)
#: The fields of `Separating`.
separating_options = options.stacked(
    separator_option,
    options.value(
        "--vocabulary",
        "FILE",
        "With --separator: counts of pieces. One that is not there is split further.",
    ),
    options.number(
        "--vocabulary-threshold", "A piece must be in --vocabulary at least N times.  [default: 1]"
    ),
    options.text(
        "--protect",
        "TEXT",
        "With --separator: a string to keep whole. Repeat it for more.",
        multiple=True,
    ),
    options.text(
        "--protect-patterns",
        "REGEX",
        "Likewise for the matches of a regular expression.",
        multiple=True,
    ),
)


@dataclass(frozen=True)
class Separating:
    separator: str | None
    vocabulary: str | None = None
    vocabulary_threshold: int | None = None
    protect: tuple[str, ...] = ()
    protect_patterns: tuple[str, ...] = ()

    @classmethod
    def take_from(cls, arguments: dict[str, Any]) -> "Separating":
        """Remove its fields from a command's arguments."""
        return cls(**{name: arguments.pop(name) for name in cls.__dataclass_fields__})

    def __post_init__(self) -> None:
        if self.separator is None:
            for name in options.given(**vars(self)):
                raise click.UsageError(f"--{name.replace('_', '-')} needs --separator @@.")
        if self.vocabulary is None and self.vocabulary_threshold is not None:
            raise click.UsageError("--vocabulary-threshold needs --vocabulary.")

    @property
    def counts_file(self) -> "Corpus | None":
        from subword.corpus.reader import Corpus

        return None if self.vocabulary is None else Corpus(self.vocabulary, as_plain_text=True)

    def lines(self, tokenizer: "subword.Tokenizer") -> "SeparatedLines":
        from subword.formats.tables import word_counts
        from subword.tools.lines.separated import SeparatedLines

        settings = options.given(**vars(self))
        if (file := self.counts_file) is not None:
            settings["vocabulary"] = word_counts.parse(list(file.texts()), file.name).counts
        return SeparatedLines(tools.Segmenter(tokenizer, **settings))


def check_separator_is_alone(separator: str | None, **flags: bool) -> None:
    """Refuse the flags that are about tokens and ids, which such text does not have."""
    for name, is_set in flags.items():
        if is_set and separator is not None:
            raise click.UsageError(f"--{name.replace('_', '-')} can't go with --separator.")
