"""The steps that transformers adds to decoding, for a model whose folder asks for them."""

import re

import numpy as np

from subword.ragged import Ragged
from subword.tokenizers.decoding import Decoder, as_rows
from subword.vocab import Vocab

_TIMESTAMP = re.compile(r"<\|\d+\.\d+\|>")
_SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


def decode_as(
    style: str, decoder: Decoder, vocab: Vocab, rows: Ragged, skip_special_tokens: bool
) -> list[str]:
    """`style` is "whisper", or "clean-up" for clean_up_tokenization_spaces."""
    if style != "whisper":
        return list(map(_cleaned_up, decoder.to_texts(rows, skip_special_tokens)))
    if skip_special_tokens:
        rows = as_rows(_without_prompt(rows[row], vocab) for row in range(len(rows)))
    return [_TIMESTAMP.sub("", text) for text in decoder.to_texts(rows, skip_special_tokens)]


def _cleaned_up(text: str) -> str:
    for spaced in _SPACED:
        text = text.replace(spaced, spaced.strip())
    return text


def _without_prompt(ids: np.ndarray, vocab: Vocab) -> np.ndarray:
    if not len(ids) or ids[0] != vocab.get("<|startofprev|>"):
        return ids
    return ids[np.cumsum(ids == vocab.get("<|startoftranscript|>")) > 0]
