"""Decoding for models that mark spaces: as Hugging Face's steps do it, or as SentencePiece does.

Both join bytes as any decoder does, and take a row again the plain way if those are not UTF-8.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._util.checks import check_bool, check_text
from subword.formats.huggingface.decoding_steps import (
    BY_TOKEN,
    OWN_STEPS,
    Decoding,
    byte_of,
    compile_steps,
)
from subword.formats.huggingface.record import Json, reading
from subword.ragged import Ragged
from subword.text.metaspace import MARK
from subword.text.rewriting import from_record
from subword.text.splitting import Splitting
from subword.tokenizers.decoder import Decoder

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def piece_decoder(tok: Tokenizer) -> Decoder:
    """By `carried["decoder"]`: Hugging Face's "steps", the "sentencepiece" settings, or our own."""
    tokens = [token or "" for token in tok.vocab.tokens]
    for token in tok.added:
        if token.normalized and not token.special and tokens[token.id] == token.text:
            tokens[token.id] = tok.splitting.spelling_of(token)
    with reading("the tokenizer's decoder"):
        style = tok.state.carried.get("decoder", {"steps": OWN_STEPS})
        if "sentencepiece" in style:
            return _SentencePieceDecoder(tok, tokens, **style["sentencepiece"])
        if style["steps"] is None:
            return Decoder(tok.vocab, [f"{token} ".encode() for token in tokens], trim=True)
        return _StepDecoder(tok, tokens, style["steps"])


class _StepDecoder(Decoder):
    def __init__(self, tok: Tokenizer, tokens: list[str], steps: list[Json]) -> None:
        self._tokens, self._steps = tokens, compile_steps(steps)
        self._specials = set(tok.vocab[tok.vocab.special_tokens])
        kinds = [step["type"] for step in steps]
        count = len(list(takewhile(BY_TOKEN.__contains__, kinds)))
        early, reads_bytes = self._steps[:count], kinds[count : count + 1] == ["ByteFallback"]
        count += reads_bytes
        #: The steps that are given the joined text, unless some need to see each token.
        self._late = self._steps[count + 1 :] if kinds[count:][:1] in ([], ["Fuse"]) else None

        def spelled(texts: list[str]) -> list[bytes]:
            bytes_ = map(byte_of, texts) if reads_bytes else [None] * len(texts)
            return [
                text.encode() if byte is None else bytes([byte])
                for text, byte in zip(texts, bytes_, strict=True)
            ]

        first = None
        if "Metaspace" in kinds[:count]:
            first = spelled([_run(early, [token])[0] for token in tokens])
        super().__init__(tok.vocab, spelled(_run(early, ["", *tokens])[1:]), first_pieces=first)

    def to_texts(self, rows: Ragged, skip_special_tokens: bool) -> list[str]:
        texts, late = super().to_texts(rows, skip_special_tokens), self._late
        skipped = self._specials if skip_special_tokens else ()
        for row, text in enumerate(texts):
            if late is None or "\ufffd" in text:
                tokens = [self._tokens[id] for id in rows[row].tolist() if id not in skipped]
                texts[row] = "".join(_run(self._steps, tokens))
            elif late:
                texts[row] = "".join(_run(late, [text]))
        return texts


class _SentencePieceDecoder(Decoder):
    def __init__(
        self, tok: Tokenizer, tokens: list[str], unknown: str, denormalizer: Any = None
    ) -> None:
        settings = dict(tok.splitting.normalizer[-1].settings)
        self._squeezes = check_bool("squeezes", settings["squeezes"])
        self._strips = self._squeezes or settings["dummy"] is not None
        self._denormalizer = denormalizer and Splitting("none", (from_record(denormalizer),))
        self._specials = set(tok.vocab[tok.vocab.special_tokens])
        self._opens = [token[:1] == MARK for token in tokens]
        self._pieces = [token.replace(MARK, " ").encode() for token in tokens]
        for id in self._specials:
            text = check_text("unknown", unknown) if id == tok.vocab.unk_id else ""
            self._pieces[id], self._opens[id] = text.encode(), False
        self._is_byte = np.zeros(len(tokens), bool)
        self._is_byte[tok.byte_ids] = True
        for byte, id in enumerate(tok.byte_ids):
            self._pieces[id] = bytes([byte])
        self._continues = np.isin(np.arange(len(tokens)), tok.byte_ids[0x80:0xC0])
        super().__init__(tok.vocab, self._pieces)

    def to_texts(self, rows: Ragged, skip_special_tokens: bool) -> list[str]:
        texts, ids = super().to_texts(rows, skip_special_tokens), rows.values.astype(np.intp)
        # A control piece has no text, but it ends a run of bytes.
        has_broken_run = (self._continues[ids[1:]] & ~self._is_byte[ids[:-1]]).any()
        skipped = self._specials if skip_special_tokens else ()
        for row, text in enumerate(texts):
            if has_broken_run or "\ufffd" in text:
                text = self._plainly([id for id in rows[row].tolist() if id not in skipped])
            if self._strips and text[:1] == " ":
                text = text[self._opening_marks(id for id in rows[row] if id not in skipped) :]
            texts[row] = text
        if self._denormalizer:
            return list(map(self._denormalizer.normalize, texts))
        return texts

    def _plainly(self, ids: Sequence[int]) -> str:
        runs = groupby(ids, self._is_byte.__getitem__)
        joined = (b"".join(self._pieces[id] for id in run) for _, run in runs)
        text = "".join(data.decode(errors="surrogateescape") for data in joined)
        return _ESCAPED_BYTE.sub("\ufffd", text)

    def _opening_marks(self, ids: Any) -> int:
        """A piece loses one while there is no text yet; unless spaces are squeezed, only once."""
        count = 0
        for id in ids:
            count += self._opens[id]
            if len(self._pieces[id]) > self._opens[id] or (count and not self._squeezes):
                break
        return count


def _run(steps: Sequence[Decoding], tokens: list[str]) -> list[str]:
    for step in steps:
        tokens = step(tokens)
    return tokens
