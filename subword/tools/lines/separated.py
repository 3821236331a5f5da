"""A whole corpus as `@@ ` text, and back, a line for a line."""

import random
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from subword._kernels.encode import id_lines
from subword._util.cached import cached_property
from subword._util.progress import Progress, stage
from subword._util.threads import ordered_map, thread_count
from subword.corpus.reader import CHUNK_SIZE, Chunk, Corpus
from subword.ragged import Ragged
from subword.text.cuts import line_cut
from subword.tools.lines.tokens import Spellings
from subword.tools.translation import Segmenter


class SeparatedLines:
    """Most lines go from ids to text in compiled code. The segmenter does what ids can't
    describe, such as a word with an unknown character."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._tokenizer = segmenter.tokenizer

    def encode(
        self,
        corpus: Corpus,
        *,
        dropout: float = 0.0,
        seed: int | None = None,
        threads: int | None = None,
        progress: Progress = False,
        promptly: bool = False,
    ) -> Iterator[bytes]:
        seeds = random.Random(self._tokenizer.request(dropout=dropout, seed=seed).seed)
        threads = thread_count(threads)
        chunks = corpus.chunks(self._tokenizer.splitting.line_cut(), CHUNK_SIZE, promptly=promptly)
        seeded = ((chunk, seeds.getrandbits(64)) for chunk in chunks)

        def encode(item: tuple[Chunk, int]) -> tuple[Chunk, bytes]:
            chunk, seed = item
            return chunk, self._encode_chunk(chunk, dropout, seed)

        margin = None
        with stage(progress, "Encoding", corpus.size) as report:
            for chunk, block in ordered_map(encode, seeded, 1 if promptly else threads):
                joined, margin = _join_on(margin, block, chunk.is_open)
                yield joined
                report(chunk.position)

    def decode(self, corpus: Corpus, **pacing: Any) -> Iterator[bytes]:
        for _, lines in corpus.map(_lines_of, line_cut, "Decoding", **pacing):
            yield self._segmenter.restore("\n".join([*lines, ""])).encode()

    def _encode_chunk(self, chunk: Chunk, dropout: float, seed: int) -> bytes:
        segmenter, tokenizer, texts = self._segmenter, self._tokenizer, _lines_of(chunk)
        if (
            segmenter.protected
            or tokenizer.marked_pieces().spelling.marker is None
            or tokenizer.vocab.unk_id is None
            or not all(token.special for token in tokenizer.added)
        ):
            return segmenter.segment("\n".join([*texts, ""]), dropout=dropout, seed=seed).encode()

        block, unspelled = self._write(tokenizer.encode_chunk(chunk, dropout=dropout, seed=seed))
        with_margins = [row for row, text in enumerate(texts) if text.strip() != text]
        if not with_margins and not unspelled:
            return block
        lines = block.split(b"\n")
        for row in with_margins:
            before, _, after = segmenter.margins_of(texts[row])
            lines[row] = before.encode() + lines[row] + after.encode()
        if unspelled:
            redone = self._word_by_word([texts[row] for row in unspelled], dropout, seed)
            for row, line in zip(unspelled, redone, strict=True):
                lines[row] = line
        return b"\n".join(lines)

    def _word_by_word(self, texts: list[str], dropout: float, seed: int) -> Iterator[bytes]:
        """With a row for each word, so that the segmenter gets only the words that need it."""
        stripped = list(map(self._segmenter.margins_of, texts))
        words = " ".join(inside for _, inside, _ in stripped).split(" ")
        rows = self._tokenizer.encode_batch(words, threads=1, dropout=dropout, seed=seed)
        block, unspelled = self._write(rows)
        written = block.split(b"\n")
        redone = self._segmenter.write_words([words[row] for row in unspelled], dropout, seed)
        for row, word in zip(unspelled, redone, strict=True):
            written[row] = word.encode()
        waiting = iter(written)
        for before, inside, after in stripped:
            line = b" ".join(filter(None, islice(waiting, inside.count(" ") + 1)))
            yield before.encode() + line + after.encode()

    def _write(self, rows: Ragged) -> tuple[bytes, list[int]]:
        """The lines, and the numbers of those that hold an id with no text of its own."""
        roles, spellings = self._table
        forms, offsets = np.empty_like(rows.values), np.empty_like(rows.offsets)
        unspelled = id_lines.choose_forms(rows.values, rows.offsets, roles, forms, offsets)
        return spellings.write(forms[: offsets[-1]], offsets), unspelled

    @cached_property
    def _table(self) -> tuple[np.ndarray, Spellings]:
        """Each id's role, and each id as written inside a word and at its end."""
        roles = [id_lines.UNSPELLED] * self._tokenizer.num_ids
        forms = [""] * (2 * self._tokenizer.num_ids)
        for id, text, ends in self._tokenizer.marked_pieces().pieces:
            roles[id] = id_lines.ENDS_WORD * ends if text else id_lines.IS_MARKER
            for is_last in (True,) if ends else (False, True):
                forms[2 * id + is_last] = self._segmenter.spell([text], is_last)
        return np.array(roles, np.uint8), Spellings(forms)


def _join_on(margin: bytes | None, block: bytes, is_open: bool) -> tuple[bytes, bytes | None]:
    """Continue a line that was cut, and return what to write and the next `margin`.

    That is the spaces after the last word of an unfinished line. They are held back, to become
    one space if another word follows.
    """
    if is_open:
        block = block[:-1]
    if margin is not None:
        rest = block.lstrip(b" \r")
        block = margin + block if rest[:1] in (b"", b"\n") else b" " + rest
    kept = block.rstrip(b" \r") if is_open else block
    follows_word = not kept.endswith(b"\n") if kept else margin is not None
    return (kept, block[len(kept) :]) if follows_word else (block, None)


def _lines_of(chunk: Chunk) -> list[str]:
    """A record is one line too."""
    return chunk.texts() if chunk.is_plain else [text.replace("\n", " ") for text in chunk.texts()]
