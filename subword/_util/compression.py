"""The one decompressor. It reads every stream of a file, and takes nothing but a whole file.

The libraries' own file readers won't do: bz2 and lzma stop in silence at padding or at a damaged
later stream, and zstandard takes a truncated frame for the end.
"""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

from subword._util.extras import require
from subword.errors import SubwordError

Read: TypeAlias = Callable[[int], bytes]

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_SIGNATURES = re.compile(
    rb"(?P<gz>\x1f\x8b\x08)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)

_STORED_BLOCK = _LARGEST_PIECE = 1 << 16


class _DamageError(Exception):
    pass


def compression_of(head: bytes) -> str | None:
    """The one of COMPRESSIONS that a file's first bytes show."""
    match = _SIGNATURES.match(head)
    return f".{match.lastgroup}" if match else None


def decompressed(
    read: Read, compression: str, name: str, error: type[SubwordError]
) -> io.BufferedReader:
    """The content as a stream, whose reads raise `error` at damage or an early end.

    `read(size)` gives the stored bytes, and fewer than `size` only at their end.
    """

    def pieces() -> Iterator[bytes]:
        try:
            yield from _frames(read, name) if compression == ".zst" else _streams(read, compression)
        except (EOFError, _DamageError) as fault:
            state = "cut short" if isinstance(fault, EOFError) else "damaged or misnamed"
            raise error(
                f"{name} is {state}: it can't be read as {compression}; get a whole copy"
            ) from None

    return io.BufferedReader(_Joined(pieces()))


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def _streams(read: Read, compression: str) -> Iterator[bytes]:
    import bz2
    import lzma

    decoders: dict[str, Callable[[], Any]] = {
        ".gz": partial(zlib.decompressobj, 31),
        ".bz2": bz2.BZ2Decompressor,
        ".xz": lzma.LZMADecompressor,
    }
    stored = read(_STORED_BLOCK)
    while True:
        decoder = decoders[compression]()
        while True:
            try:
                piece = decoder.decompress(stored, _LARGEST_PIECE)
            except (zlib.error, OSError, lzma.LZMAError):
                raise _DamageError from None
            yield piece
            if decoder.eof:
                break
            # zlib hands back the input that it has no room for, and the others keep it.
            stored = getattr(decoder, "unconsumed_tail", b"")
            if not stored and not piece and not (stored := read(_STORED_BLOCK)):
                raise EOFError
        stored, padding = _after_padding(decoder.unused_data, read)
        if compression == ".xz" and padding % 4:
            raise _DamageError
        if not stored:
            return


def _after_padding(stored: bytes, read: Read) -> tuple[bytes, int]:
    """What follows a run of NULs, and the run's length."""
    padding = 0
    while stored := stored or read(_STORED_BLOCK):
        rest = stored.lstrip(b"\0")
        padding, stored = padding + len(stored) - len(rest), rest
        if stored:
            break
    return stored, padding


def _frames(read: Read, name: str) -> Iterator[bytes]:
    """Block by block (RFC 8878), since the library can't cap its output, and a block is small."""
    zstandard = require("zstandard", extra="formats", purpose=f"reading {name}")
    decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)

    def take(size: int) -> bytes:
        if len(stored := read(size) if size else b"") < size:
            raise EOFError
        return stored

    magic = take(4)
    while magic:
        if compression_of(magic) != ".zst":
            raise _DamageError
        is_skippable = magic.endswith(b"\x18")
        if is_skippable:
            skipped = int.from_bytes(take(4), "little")
            for at in range(0, skipped, _STORED_BLOCK):
                take(min(_STORED_BLOCK, skipped - at))
        else:
            try:
                frame, header = decompressor.decompressobj(), magic + take(1)
                frame.decompress(header + take(zstandard.frame_header_size(header) - len(header)))
                is_last = False
                while not is_last:
                    bits = int.from_bytes(start := take(3), "little")
                    is_last, is_one_byte_repeated = bool(bits & 1), bits & 6 == 2
                    yield frame.decompress(start + take(1 if is_one_byte_repeated else bits >> 3))
                if not frame.eof:
                    checksum = take(4)
                    yield frame.decompress(checksum)
            except zstandard.ZstdError:
                raise _DamageError from None
            if not frame.eof:
                raise _DamageError
        magic = read(4)
