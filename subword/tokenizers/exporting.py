"""`tok.export`: hand a tokenizer to another tool's writer."""

from importlib import import_module

from subword._checks import check_choice
from subword._files import StrPath
from subword.tokenizers.base import Tokenizer

# A writer takes the tokenizer and a path. It refuses a tokenizer that its format would make cut
# text differently, and warns of any setting that the format has no place for.
_WRITERS = {
    "huggingface": "to_huggingface:export_folder",
    "vocab.txt": "to_huggingface:export_vocab_txt",
    "subword-nmt": "nmt_codes:export_codes",
    "tiktoken": "tiktoken_ranks:export_tiktoken",
}
FORMATS = tuple(_WRITERS)


def export(tok: Tokenizer, path: StrPath, format: str, overwrite: bool) -> None:
    module, _, function = _WRITERS[check_choice("format", format, FORMATS)].partition(":")
    getattr(import_module(f"{__package__}.{module}"), function)(tok, path)
