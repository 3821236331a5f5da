"""Opens our own tokenizer file. `Tokenizer.save` writes it."""

import os
from typing import Any

from subword._documents import check_header, inconsistencies
from subword._files import StrPath
from subword.added_tokens import AddedToken
from subword.errors import FormatError
from subword.splitting import Splitting
from subword.template import Template
from subword.tokenizers import bpe, byte_bpe, charngram, wordpiece  # noqa: F401
from subword.tokenizers.base import FORMAT, VERSION, Tokenizer
from subword.tokenizers.slots import adopt_typed_words
from subword.vocab import Vocab

#: Importing a model's file puts its class here.
KINDS = Tokenizer.kinds


def from_record(record: dict[str, Any], source: StrPath = "the tokenizer") -> Tokenizer:
    check_header(record, FORMAT, VERSION, source)
    with inconsistencies(source):
        if record["version"] == 1:
            record = _from_version_1(record)
        if record["kind"] not in KINDS:
            raise FormatError(
                f"{source} holds a {record['kind']!r} tokenizer, which this release lacks; "
                "upgrade subword"
            )
        tok = KINDS[record["kind"]](
            Vocab.from_record(record["vocab"]),
            splitting=Splitting.from_record(record["splitting"], record["version"]),
            added=[AddedToken(**token) for token in record["added"]],
            template=Template.from_record(record["template"]),
            carried=record["carried"],
            **record["model"],
        )
        return adopt_typed_words(tok, os.fspath(source))


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    template = record["template"]
    # Every trained tokenizer gave token types, which only a model with a template takes.
    is_bare = Template.from_record(template) == Template()
    return {
        **record,
        "template": template | {"token_types": False} if is_bare else template,
        "carried": {},
    }
