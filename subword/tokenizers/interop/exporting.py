"""`tok.export`: hand a tokenizer to another tool's writer."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from subword._util.checks import check_bool, check_choice
from subword._util.files import StrPath, atomic_folder, check_replaceable, check_spares_models
from subword.errors import FileError
from subword.formats.huggingface.hub import TOKENIZER_PATTERNS
from subword.tokenizers.interop.huggingface import export_vocab_txt, write_files
from subword.tokenizers.interop.nmt import export_codes
from subword.tokenizers.interop.tiktoken import export_tiktoken

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

FORMATS = ("huggingface", "vocab.txt", "subword-nmt", "tiktoken", "sentencepiece")

_WHOLE_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
_REPEATS_OF_IT = (
    *("vocab.txt", "vocab.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"),
)


def export(tok: Tokenizer, path: StrPath, format: str, overwrite: bool) -> None:
    """A writer refuses a tokenizer that its format would make cut text differently, and warns of
    any setting that the format has no place for."""
    check_bool("overwrite", overwrite)
    if check_choice("format", format, FORMATS) == "huggingface":
        with tokenizer_folder(path, overwrite=overwrite) as draft:
            write_files(tok, draft)
        return
    check_spares_models(path, overwrite=overwrite)
    writers = {"vocab.txt": export_vocab_txt, "subword-nmt": export_codes}
    if format == "sentencepiece":
        from subword.tokenizers.interop.sentencepiece import export_model

        writers[format] = export_model
    writers.get(format, export_tiktoken)(tok, path)


@contextmanager
def tokenizer_folder(path: StrPath, *, overwrite: bool) -> Iterator[Path]:
    """`atomic_folder`, after which no file of an earlier tokenizer is left to mislead a reader."""
    folder = Path(path)
    with atomic_folder(path, overwrite=overwrite) as draft:
        yield draft
        found = (file for name in TOKENIZER_PATTERNS for file in folder.glob(name))
        names = (file.relative_to(folder).as_posix() for file in found if file.is_file())
        left = [name for name in names if not (draft / name).exists()]
        check_replaceable(path, left, overwrite=overwrite)
        is_saved_whole = all((folder / name).exists() for name in _WHOLE_TOKENIZER)
        for name in left:
            if not overwrite and not (is_saved_whole and name in _REPEATS_OF_IT):
                raise FileError(
                    f"{os.fspath(path)} holds {name} of another tokenizer, which would be read "
                    "with this one; write to a new folder, or remove it with overwrite=True "
                    "(--force)"
                )
    for name in left:
        (folder / name).unlink()
