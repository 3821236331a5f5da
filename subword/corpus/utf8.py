"""From a file's stored bytes to UTF-8: decompressed, without a BOM, and with LF line ends."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from subword._kernels.base.utf8_check import count_lines_if_valid
from subword._util.compression import Read, compression_of, decompressed
from subword.corpus.sources import Source
from subword.errors import FileError, InputError, SettingError

#: So many bytes at the start of a file show how its lines end.
LINE_END_WINDOW = 1 << 20

_CONTROL_RUN = re.compile(rb"[\0-\x08\x0e-\x1a]+")
_NAME_IT = "give encoding= (--encoding) a name such as latin-1, cp949, utf-16 or utf-16-le"


def check_encoding(encoding: str) -> str:
    """The codec's own name, so that every spelling of UTF-8 takes the fast path."""
    if not isinstance(encoding, str):
        raise TypeError(f"encoding must be a str, not {type(encoding).__name__}")
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise SettingError(f"{encoding!r} is not a text encoding; {_NAME_IT}") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


class Blocks:
    """A file's bytes, decompressed, a block at a time. `position` counts the stored bytes read."""

    def __init__(self, source: Source, size: int, *, promptly: bool = False) -> None:
        self._source, self._size = source, size
        # Take what has come from a pipe, whose writer may be waiting for our answer.
        self._promptly = promptly and source.compression is None
        self._ended = False
        self.position = 0

    def __iter__(self) -> Iterator[bytes]:
        source = self._source
        with source.open() as self._file:
            if source.start:
                self._file.seek(source.start)
            read: Read = self.read
            compression = source.compression
            is_gzipped_by_server = source.is_on_web and self._file.is_gzipped
            if is_gzipped_by_server:
                content = decompressed(read, ".gz", source.name, InputError)
                read = content.read
                # Mostly the server only describes a .gz, but it may have compressed it again.
                if compression == ".gz" and not compression_of(content.peek(16)):
                    compression = None
            if compression:
                read = decompressed(read, compression, source.name, InputError).read
            yield from iter(lambda: read(self._size), b"")
        if self.position < (source.size or 0) and not is_gzipped_by_server:
            raise FileError(
                f"{source.name} is cut short: it ended after {self.position:,} of its "
                f"{source.size:,} bytes; try again once it is whole"
            )

    def read(self, size: int) -> bytes:
        source = self._source
        if source.stop is not None:
            size = min(size, source.stop - source.start - self.position)
        block = self._read_pipe(size) if source.is_pipe else self._file.read(size)
        self.position += len(block)
        return block

    def _read_pipe(self, size: int) -> bytes:
        # In Python, since the loop inside `read` can miss a Ctrl-C and then wait for ever.
        parts = []
        while size and not self._ended:
            parts.append(self._file.read1(size))
            size -= len(parts[-1])
            # Remembered, or a terminal would need a second Ctrl-D.
            self._ended = not parts[-1]
            if self._promptly:
                break
        return b"".join(parts)


def as_utf8(blocks: Iterable[bytes], source: Source, encoding: str) -> Iterator[bytes]:
    """Blocks with no BOM and LF line ends. What claims to be UTF-8 is left for `check_utf8`."""
    blocks = iter(blocks)
    if not source.start:
        head = _head(blocks)
        _refuse_other_content(head, source, encoding)
        blocks = chain([head], blocks)
    if encoding != "utf-8":
        blocks = _transcoded(blocks, source, encoding)
    has_cr_lines = False
    if not source.is_piece:
        window = _up_to_first_lf(blocks)
        has_cr_lines = lines_end_in_cr(b"".join(window))
        blocks = chain(window, blocks)
        del window
    held = b"" if source.start else _head(blocks).removeprefix(codecs.BOM_UTF8)
    for block in chain([b""], blocks):
        block, held = held + block, b""
        if b"\r" in block:
            if block.endswith(b"\r"):
                block, held = block[:-1], b"\r"
            block = block.replace(b"\r\n", b"\n")
        yield block.replace(b"\r", b"\n") if has_cr_lines else block
    yield b"\n" if held and has_cr_lines else held


def lines_end_in_cr(start: bytes) -> bool:
    """As on the old Mac. Where there are LFs too, a CR alone is a character like any other."""
    return start.find(b"\n", 0, LINE_END_WINDOW) < 0 <= start.find(b"\r", 0, LINE_END_WINDOW)


def _up_to_first_lf(blocks: Iterator[bytes]) -> list[bytes]:
    window, size = [], 0
    for block in blocks:
        window.append(block)
        size += len(block)
        if size >= LINE_END_WINDOW or b"\n" in block:
            break
    return window


def check_utf8(data: bytes, source: Source, lines_before: int) -> int:
    """The number of LFs in `data`, which is refused if it is not UTF-8."""
    lines = count_lines_if_valid(data)
    if lines < 0:
        # The kernel says only whether. Python's decoder, several times slower, says where.
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = lines_before + data.count(b"\n", 0, error.start) + 1
            raise InputError(f"{source.place(line)} is not UTF-8; {_NAME_IT}") from None
    return lines


def _head(blocks: Iterator[bytes]) -> bytes:
    """The first bytes: enough for a BOM, but never waiting beyond the end of a line."""
    head = b""
    for block in blocks:
        head += block
        if len(head) >= 64 or b"\n" in head:
            break
    return head


def _refuse_other_content(head: bytes, source: Source, encoding: str) -> None:
    name = source.name
    if suffix := compression_of(head):
        raise InputError(
            f"{name} is not plain text but compressed; decompress it, or end its name in {suffix}"
        )
    if head.startswith(b"PAR1\x15"):
        raise InputError(f"{name} is Parquet; end its name in .parquet, and give field= (--field)")
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    if head.startswith(b"PK\x03\x04") or (not is_wide and _has_many_nuls(head[:1024])):
        raise InputError(
            f"{source.place(1)} is not plain text: it has NUL bytes, as UTF-16, archives and "
            f"office documents do; unpack it, save it as text, or {_NAME_IT}"
        )
    if encoding != "utf-8" and head.startswith(codecs.BOM_UTF8):
        raise InputError(f"{source.place(1)} is UTF-8, not {encoding}; drop encoding= (--encoding)")


def _has_many_nuls(head: bytes) -> bool:
    """UTF-16 and tar are often valid UTF-8. Beyond Latin, other controls replace most NULs."""
    return head.count(0) > 1 and len(_CONTROL_RUN.findall(head)) > 2 + len(head) // 256


def _transcoded(blocks: Iterable[bytes], source: Source, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    for block in chain(filter(None, blocks), [b""]):
        state = decoder.getstate()
        try:
            data = decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            # Only the decoder knows which of the bytes before the fault are line ends.
            if isinstance(error, UnicodeDecodeError):
                decoder.setstate(state)
                with suppress(UnicodeError):
                    line += decoder.decode(block[: error.start - len(error.object)]).count("\n")
            raise InputError(f"{source.place(line)} is not {encoding}; {_NAME_IT}") from None
        line += data.count(b"\n")
        yield data
