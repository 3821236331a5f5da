"""What all URLs share: their file system, their name in a message, and errors with no secrets."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from subword.errors import (
    FileError,
    MissingExtraError,
    MissingFileError,
    SubwordError,
    without_secrets,
)

#: Seconds for which a server may send nothing. A download as a whole has no limit.
STALL = 120.0


def public_name(url: str) -> str:
    # In running text a space ends a URL, and punctuation may follow it. Here all of it is the URL.
    return without_secrets(re.sub(r"\s", "\0", url) + "\0").replace("\0", " ").rstrip()


def file_system(url: str) -> tuple[Any, str]:
    from fsspec.core import url_to_fs

    options: dict[str, Any] = {}
    if web := re.search(r"::(https?)://.*", url):
        from aiohttp import ClientTimeout

        timeout = ClientTimeout(total=None, sock_connect=STALL, sock_read=STALL)
        client = {"timeout": timeout, "trust_env": True}
        # Quoting a URL again would spoil its signature.
        options[web[1]] = {"client_kwargs": client, "encoded": "%" in web[0]}
    return url_to_fs(url, **options)


def status_error(url: str, status: int) -> FileError:
    from http.client import responses

    start = f"can't read {public_name(url)}:"
    answer = f"{status} {responses.get(status, '')}".strip()
    if status in (404, 410):
        return MissingFileError(f"{start} it is not there ({answer}); check the address")
    cure = "try again later" if status == 429 or status >= 500 else "check the address and its key"
    return FileError(f"{start} its server answers {answer}; {cure}")


@contextmanager
def remote_errors(url: str) -> Iterator[None]:
    """Each protocol's library has exceptions of its own, with no common base."""
    try:
        yield
    except Exception as error:
        failure = error if isinstance(error, SubwordError) else _explained(error, url)
        try:
            raise failure from None
        finally:
            # The library's own exceptions quote the whole URL.
            failure.__context__ = None


def _explained(error: BaseException, url: str) -> SubwordError:
    name, first = public_name(url), error
    while (cause := first.__cause__ or first.__context__) and not hasattr(first, "status"):
        first = cause
    if isinstance(status := getattr(first, "status", None), int) and status >= 400:
        return status_error(url, status)
    if isinstance(error, FileNotFoundError):
        return MissingFileError(
            f"can't read {name}: it is not there, or its server can't be reached; check the address"
        )
    if "range requests" in str(error):
        return FileError(
            f"can't read {name}: its server can't send a part of it; download it first"
        )
    # The web's client wraps a plain cause in several layers.
    told = first if url.lower().startswith("http") else error
    reason = without_secrets(" ".join(str(told).split()) or type(told).__name__)
    # A library may quote a query or a password apart from its URL.
    secrets = set(re.findall(r"\w+", url)) - set(re.findall(r"\w+", name))
    reason = re.sub(r"\w+", lambda word: "..." if word[0] in secrets else word[0], reason)
    if isinstance(error, ImportError):
        return MissingExtraError(f"can't read {name}: {reason}")
    return FileError(f"can't read {name}: {reason}; check the address and the connection")
