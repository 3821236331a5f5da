"""Options and checks for the commands that read labelled text or write a classifier."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from subword.errors import FormatError

from . import options
from .targets import open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

#: `label_field` and `label_separator`
label_options = options.stacked(
    options.text(
        "--label-field",
        "NAME",
        "The field or column of the labels. The two fields are text and label unless named.",
    ),
    options.text("--label-separator", "TEXT", "What parts the labels in one cell."),
)
#: `k` and `threshold`
ranking_options = options.stacked(
    options.number("-k --k", "Labels for each text, or -1 for all.", default=1),
    options.number("--threshold", "Leave out the labels of a lower probability.", default=0.0),
)


def open_examples(
    names: Sequence[str], field: str | None, label_field: str | None, encoding: str
) -> "Corpus":
    from subword.classify.examples import labelled_reading

    return open_corpus(names, **labelled_reading(names, field, label_field, encoding))


def check_classifier_name(output: str) -> None:
    if re.search(r"\.(bin|ftz|vec)(\.(gz|bz2|xz|zst))?\Z", output, re.IGNORECASE):
        raise FormatError(
            f"{output} is named as a file of fastText's, which couldn't open it; give -o a name "
            "such as model.classifier"
        )
