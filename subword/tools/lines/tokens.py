"""Text to lines of tokens or ids parted by spaces, and back: a line for a line."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from subword._kernels.encode import id_lines
from subword._util.cached import cached_property
from subword._util.progress import Progress, stage
from subword._util.threads import ordered_map, thread_count
from subword.corpus.reader import CHUNK_SIZE, Chunk, Corpus
from subword.corpus.threaded_reading import AlreadyRead, ReadChunk, chunk_readers
from subword.corpus.to_ids import WordIndex
from subword.errors import InputError, SettingError, UnknownIdError, UnknownTokenError
from subword.ragged import Ragged
from subword.text.cuts import line_cut
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer

# What would part a token or end its line, and what a reader drops from the start of a file.
_AWKWARD = re.compile("[ \t\r\n]|^\ufeff|^$")
_ESCAPES = {" ": r"\x20", "\t": r"\t", "\r": r"\r", "\n": r"\n", "\ufeff": r"\ufeff", "": r"\e"}
_TABS_AS_SPACES = bytes.maketrans(b"\t", b" ")
# So that a list pasted from Python is read too.
_PUNCTUATION_AS_SPACES = bytes.maketrans(b"\t,[]", b"    ")


class Spellings:
    """Writes rows of numbers as lines, with each number's spelling and a space between them."""

    def __init__(self, spellings: list[str]) -> None:
        spaced = [f"{spelling} ".encode() for spelling in spellings]
        self._data = b"".join(spaced) + bytes(id_lines.SPARE)
        self._starts = np.cumsum([0, *map(len, spaced)], dtype=np.int64)

    def write(self, numbers: np.ndarray, offsets: np.ndarray) -> bytes:
        return id_lines.write_lines(numbers, offsets, self._data, self._starts)


class TokenLines:
    r"""A token is written as it is, unless it holds a space or a line end.

    >>> from subword import WordPiece
    >>> lines = TokenLines(WordPiece.from_tokens(["[UNK]", "fig", "new york"]))
    >>> print(lines.write(Ragged.from_lists([[1, 2]])).decode(), end="")
    fig new\x20york
    """

    def __init__(self, tokenizer: Tokenizer, *, ids: bool = False) -> None:
        self._tokenizer, self._ids = tokenizer, ids
        #: Hashed n-grams have ids beyond the vocabulary, and so are not in its table.
        self._hashed = tokenizer.num_ids > len(tokenizer.vocab.tokens)

    def encode(
        self,
        corpus: Corpus,
        *,
        threads: int | None = None,
        progress: Progress = False,
        promptly: bool = False,
        **options: Any,
    ) -> Iterator[bytes]:
        """The encoded lines, in blocks. `options` are those of `Tokenizer.encode`."""
        # Checked before any text is read, and with one seed for all the chunks.
        request = self._tokenizer.request(**options)
        options["seed"] = request.seed
        threads = thread_count(threads)
        # A word has a dozen n-grams or more, so the same text makes far more output.
        size = CHUNK_SIZE // 8 if self._tokenizer.overlapping else CHUNK_SIZE
        readers = chunk_readers(
            corpus, self._tokenizer.line_cut(**options), size, promptly=promptly
        )

        def encode(item: tuple[ReadChunk, int]) -> tuple[Chunk, bytes]:
            chunk = item[0]()
            return chunk, self._encode_chunk(chunk, first_row=item[1], **options)

        numbered = _numbered(readers) if request.randomness else ((read, 0) for read in readers)
        line_is_begun = False
        with stage(progress, "Encoding", corpus.size) as report:
            for chunk, block in ordered_map(encode, numbered, 1 if promptly else threads):
                if line_is_begun and not block.startswith(b"\n"):
                    yield b" "
                if chunk.is_open:
                    block = block[:-1]
                if block:
                    line_is_begun = not block.endswith(b"\n")
                    yield block
                report(chunk.position)

    def decode(
        self, corpus: Corpus, *, skip_special_tokens: bool = False, **pacing: Any
    ) -> Iterator[bytes]:
        """The decoded lines, in blocks."""
        if self._hashed and not self._ids:
            raise SettingError("hashed n-grams can be decoded from their ids only; give --ids")

        def decode(chunk: Chunk) -> tuple[int, bytes | str]:
            rows = self._read(chunk)
            if isinstance(rows, tuple):
                return rows
            texts = self._tokenizer.decode_batch(rows, skip_special_tokens=skip_special_tokens)
            return len(rows), "\n".join([*texts, ""]).encode()

        for file in corpus.files():
            done = 0
            for _, (rows, block) in file.map(decode, line_cut, "Decoding", **pacing):
                if isinstance(block, str):
                    raise self._unknown(block[:60], f"{file.name}, line {done + rows + 1}")
                yield block
                done += rows

    def write(self, rows: Ragged) -> bytes:
        """A line for each row of ids, all of which must be in the vocabulary."""
        return self._table.write(np.ascontiguousarray(rows.values, np.int32), rows.offsets)

    def _encode_chunk(self, chunk: Chunk, first_row: int, **options: Any) -> bytes:
        tokenizer = self._tokenizer
        if self._hashed and not self._ids:
            return _joined(tokenizer.tokenize(text, **options) for text in chunk.texts())
        rows = tokenizer.encode_chunk(chunk, first_row=first_row, **options)
        return _joined(map(str, row) for row in rows.tolist()) if self._hashed else self.write(rows)

    def _read(self, chunk: Chunk) -> Ragged | tuple[int, str]:
        """The ids, or else the row and the text of the first word that is none."""
        data = chunk.data
        if not chunk.is_plain:
            data = _joined([text.replace("\n", " ")] for text in chunk.texts())
        data = data.translate(_PUNCTUATION_AS_SPACES if self._ids else _TABS_AS_SPACES)
        if self._hashed:
            lines = data.removesuffix(b"\n").split(b"\n")
            rows = Ragged.from_lists([*map(self._number, line.split())] for line in lines)
        else:
            index, ids = self._index
            places = index.encode_lines(data)
            rows = Ragged(ids[places.values], places.offsets)
        if rows.values.min(initial=0) < 0:
            at = int(rows.values.argmin())
            row = int(np.searchsorted(rows.offsets, at, side="right")) - 1
            return row, re.findall(b"[^ \r\n]+", data)[at].decode()
        return rows

    def _number(self, word: bytes) -> int:
        known = word.isdigit() and len(word) < 12 and int(word) < self._tokenizer.num_ids
        return int(word) if known else -1

    def _unknown(self, word: str, place: str) -> InputError:
        is_number = re.fullmatch("-?[0-9]+", word)
        if not self._ids:
            cure = "for ids, give --ids" if is_number else "use the model that encoded it"
            return UnknownTokenError(f"{place}: {word!r} is not a token of this model; {cure}")
        if not is_number:
            return InputError(f"{place}: {word!r} is not an id; for tokens, leave out --ids")
        return UnknownIdError(
            f"{place}: no token has the id {word}; use the model that encoded it, as this one's "
            f"ids end at {self._tokenizer.num_ids - 1}"
        )

    @cached_property
    def _spellings(self) -> list[str | None]:
        vocab = self._tokenizer.vocab
        if self._ids:
            return [None if token is None else str(id) for id, token in enumerate(vocab.tokens)]
        spellings, taken = list(vocab.tokens), set(vocab.ids)
        for id, token in enumerate(spellings):
            if token is not None and _AWKWARD.search(token):
                spelling = _AWKWARD.sub(lambda match: _ESCAPES[match[0]], token)
                while spelling in taken:
                    spelling = "\\" + spelling
                taken.add(spelling)
                spellings[id] = spelling
        return spellings

    @cached_property
    def _table(self) -> Spellings:
        return Spellings([spelling or "" for spelling in self._spellings])

    @cached_property
    def _index(self) -> tuple[WordIndex, np.ndarray]:
        """Finds a spelling's place, and holds the id at each place; the place -1 has the id -1."""
        ids = {spelling: id for id, spelling in enumerate(self._spellings) if spelling is not None}
        return WordIndex(ids, Splitting("spaces")), np.array([*ids.values(), -1], np.int32)


def _numbered(readers: Iterable[ReadChunk]) -> Iterator[tuple[ReadChunk, int]]:
    """Chunks of whole lines, each with the number of rows before it."""
    row = 0
    for read in readers:
        chunk = read()
        yield AlreadyRead(chunk), row
        if chunk.is_plain:
            row += chunk.data.count(b"\n") + (not chunk.data.endswith(b"\n"))
        else:
            row += len(chunk.text_ends)


def _joined(rows: Iterable[Iterable[str]]) -> bytes:
    return "".join(" ".join(row) + "\n" for row in rows).encode()


def lines_for(tokenizer: Tokenizer, *, ids: bool) -> TokenLines:
    if tokenizer.passes_unknown and not ids:
        return PassingLines(tokenizer)
    return TokenLines(tokenizer, ids=ids)


class PassingLines(TokenLines):
    """Such a piece has no id of its own, so it can't go by way of ids."""

    def decode(
        self, corpus: Corpus, *, skip_special_tokens: bool = False, **pacing: Any
    ) -> Iterator[bytes]:
        vocab, spelling = self._tokenizer.vocab, self._tokenizer.marked_pieces().spelling
        texts = {written: spelling.read(token) for token, written in self._written.items()}
        for token in vocab.special_tokens:
            texts[self._written[token]] = ("", False) if skip_special_tokens else (token, True)

        def decode_line(line: str) -> str:
            pieces = (texts.get(token) or spelling.read(token) for token in line.split(" "))
            return "".join(text + " " * ends_word for text, ends_word in pieces).removesuffix(" ")

        for _, texts_read in corpus.map(Chunk.texts, line_cut, "Decoding", **pacing):
            yield "".join(decode_line(line) + "\n" for line in texts_read).encode()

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
