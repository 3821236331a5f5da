"""The steps that change a text before it is split. A normaliser is a tuple of them, in order."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from subword._kernels.text import normalizer as kernel
from subword._util.checks import check_bool, check_choice


@dataclass(frozen=True)
class Step:
    """What it says of ASCII borders decides where `Splitting` lets a text be cut."""

    name: str
    #: Makes the compiled step, given the compiled steps that follow it.
    compile: Callable[[kernel.Normalizer | None], kernel.Normalizer] = field(
        repr=False, compare=False
    )
    #: It never joins ASCII punctuation to a neighbour, as NFC joins "=" and a stroke.
    keeps_punctuation: bool = True
    #: It never changes which characters stand next to ASCII whitespace.
    keeps_whitespace: bool = True
    #: The arguments that it was made with, if it is one of those in `rewriting`.
    settings: tuple[tuple[str, Any], ...] = field(default=(), repr=False)
    #: Words change alike whether it is given them together or apart, each after its space.
    goes_by_words: bool = True
    #: How many times longer it can make a text, if a file decides that.
    growth: float = 1

    def to_record(self) -> str | dict[str, Any]:
        return {"name": self.name, **dict(self.settings)} if self.settings else self.name

    @property
    def shown(self) -> str:
        """For a message about a format that has no place for it."""
        name = "casing" if self == LOWERCASE else "normalization"
        return f"{name} (apply {self.name} to the text first)"


NFC = Step("NFC", partial(kernel.NormalForm, "NFC"), keeps_punctuation=False)
NFD = Step("NFD", partial(kernel.NormalForm, "NFD"))
NFKC = Step("NFKC", partial(kernel.NormalForm, "NFKC"), keeps_punctuation=False)
NFKD = Step("NFKD", partial(kernel.NormalForm, "NFKD"))
#: Deletes control characters, and turns whitespace into plain spaces.
CLEAN = Step("clean", kernel.Clean, keeps_whitespace=False)
#: Puts spaces around each CJK ideograph.
IDEOGRAPHS = Step("ideographs", kernel.Ideographs, keeps_whitespace=False)
STRIP_ACCENTS = Step("strip_accents", kernel.StripAccents, keeps_whitespace=False)
LOWERCASE = Step("lowercase", kernel.Lowercase)
#: Deletes every mark, and decomposes nothing.
STRIP_MARKS = Step("strip_marks", kernel.StripMarks, keeps_whitespace=False)

FORMS = (NFC, NFD, NFKC, NFKD)
#: In BERT's order.
SWITCHES = (CLEAN, IDEOGRAPHS, STRIP_ACCENTS, LOWERCASE)
STEPS = {step.name: step for step in (*FORMS, *SWITCHES, STRIP_MARKS)}


def steps_for(normalization: str | None = None, **switches: bool) -> tuple[Step, ...]:
    """The normaliser that options ask for: a normal form, and then BERT's steps by name.

    >>> [step.name for step in steps_for("NFC", lowercase=True, clean=True, ideographs=False)]
    ['NFC', 'clean', 'lowercase']
    """
    check_choice("normalization", normalization, [None, *(form.name for form in FORMS)])
    chosen = {STEPS[name] for name, is_on in switches.items() if check_bool(name, is_on)}
    return tuple(step for step in STEPS.values() if step in chosen or step.name == normalization)
