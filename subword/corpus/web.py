"""A file on an HTTP server, as it is stored there. Call these inside `remote_errors`."""

import io
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from urllib3.exceptions import ProtocolError

from subword.corpus import remote
from subword.errors import FileError

#: Seconds before each new try at a busy server, unless it asks for longer.
PAUSES = (0.5, 1.0, 2.0, 4.0)
_LONGEST_PAUSE = 60
_BUSY = (429, 502, 503, 504)


def headers_of(url: str) -> Mapping[str, str]:
    with requests.Session() as session:
        answer = _ask(session, "HEAD", url, {})
        if not answer.ok:
            # A signed URL is good for GET only.
            answer = _get(session, url, {})
        with answer:
            return answer.headers


def size_of(url: str) -> int | None:
    headers = headers_of(url)
    length = headers.get("Content-Length", "")
    # Some servers answer any HEAD with a length of 0.
    return int(length) or None if length.isdecimal() and not _is_gzipped(headers) else None


class Body:
    """The answer to one request."""

    def __init__(self, answer: requests.Response, url: str) -> None:
        self._raw, self._url = answer.raw, url
        self._raw.enforce_content_length = True
        #: Whether the server says so. The bytes that `read` gives are still compressed.
        self.is_gzipped = _is_gzipped(answer.headers)

    def read(self, size: int) -> bytes:
        data = b""
        try:
            while len(data) < size and (more := self._raw.read(size - len(data))):
                data += more
        except ProtocolError:
            raise _ended_early(self._url) from None
        return data


@contextmanager
def open_stream(url: str) -> Iterator[Body]:
    with requests.Session() as session, _get(session, url, {}) as answer:
        yield Body(answer, url)


@contextmanager
def open_seekable(url: str, size: int | None) -> Iterator[Any]:
    """By ranges, or from a temporary copy if the server sends only whole files."""
    with (
        requests.Session() as session,
        _get(session, url, {"Range": "bytes=0-0"} if size else {}) as answer,
    ):
        if size and answer.status_code == 206:
            yield _Ranges(session, url, size)
            return
        answer.raw.decode_content = answer.raw.enforce_content_length = True
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(answer.raw, copy)
            if copy.tell() < (size or 0):
                raise _ended_early(url)
            copy.seek(0)
            yield copy


class _Ranges(io.RawIOBase):
    def __init__(self, session: requests.Session, url: str, size: int) -> None:
        self._session, self._url, self._size, self._at = session, url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._size - self._at)
        if size <= 0:
            return 0
        wanted = {"Range": f"bytes={self._at}-{self._at + size - 1}"}
        with remote.remote_errors(self._url), _get(self._session, self._url, wanted) as answer:
            if answer.status_code != 206 or len(answer.content) != size:
                raise _ended_early(self._url)
            buffer[:size] = answer.content
        self._at += size
        return size


def _get(session: requests.Session, url: str, headers: dict[str, str]) -> requests.Response:
    answer = _ask(session, "GET", url, headers)
    for pause in PAUSES:
        if answer.status_code not in _BUSY:
            break
        answer.close()
        asked = answer.headers.get("Retry-After", "")
        time.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)
        answer = _ask(session, "GET", url, headers)
    if answer.status_code not in ((200, 203, 206) if headers else (200, 203)):
        answer.close()
        raise remote.status_error(url, answer.status_code)
    return answer


def _ask(
    session: requests.Session, method: str, url: str, headers: dict[str, str]
) -> requests.Response:
    # Some stores unpack a .gz for a client that doesn't accept gzip.
    accepted = "gzip" if remote.public_name(url).lower().endswith(".gz") else "identity"
    headers = {"Accept-Encoding": accepted, **headers}
    return session.request(method, url, headers=headers, stream=True, timeout=remote.STALL)


def _is_gzipped(headers: Mapping[str, str]) -> bool:
    return "gzip" in headers.get("Content-Encoding", "").lower()


def _ended_early(url: str) -> FileError:
    return FileError(f"{remote.public_name(url)} is cut short: its download ended early; try again")
