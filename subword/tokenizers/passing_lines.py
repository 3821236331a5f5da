"""Lines of tokens for a model in which an unseen character passes through as a piece."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from subword._cached import cached_property
from subword._progress import Progress, stage
from subword.corpus.reader import Chunk, Corpus
from subword.cuts import line_cut
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.token_lines import TokenLines


def lines_for(tokenizer: Tokenizer, *, ids: bool) -> TokenLines:
    if tokenizer.passes_unknown and not ids:
        return PassingLines(tokenizer)
    return TokenLines(tokenizer, ids=ids)


class PassingLines(TokenLines):
    """Such a piece has no id of its own, so it can't go by way of ids."""

    def decode(
        self,
        corpus: Corpus,
        *,
        skip_special_tokens: bool = False,
        threads: int | None = None,
        progress: Progress = False,
        promptly: bool = False,
    ) -> Iterator[bytes]:
        vocab, spelling = self._tokenizer.vocab, self._tokenizer.marked_pieces().spelling
        texts = {written: spelling.read(token) for token, written in self._written.items()}
        for token in vocab.special_tokens:
            texts[self._written[token]] = ("", False) if skip_special_tokens else (token, True)

        def decode_line(line: str) -> str:
            pieces = (texts.get(token) or spelling.read(token) for token in line.split(" "))
            return "".join(text + " " * ends_word for text, ends_word in pieces).removesuffix(" ")

        with stage(progress, "Decoding", corpus.size) as report:
            for chunk in corpus.chunks(line_cut, promptly=promptly):
                yield "".join(decode_line(line) + "\n" for line in chunk.texts()).encode()
                report(chunk.position)

    def _encode_chunk(self, chunk: Chunk, first_row: int, **options: Any) -> bytes:
        rows = self._tokenizer.encode_chunk(chunk, first_row=first_row, **options)
        unknown = np.flatnonzero(rows.values == self._tokenizer.vocab.unk_id)
        redone = np.unique(np.searchsorted(rows.offsets, unknown, side="right") - 1).tolist()
        lines, texts = self.write(rows).split(b"\n"), chunk.texts()
        for row in redone:
            tokens = self._tokenizer.tokenize(texts[row], first_row=first_row + row, **options)
            lines[row] = " ".join(map(self._written.get, tokens, tokens)).encode()
        return b"\n".join(lines)

    @cached_property
    def _written(self) -> dict[str, str]:
        pairs = zip(self._tokenizer.vocab.tokens, self._spellings, strict=True)
        return {token: written for token, written in pairs if token and written}
