"""One process at a time, for a job that reads a file and then writes it again."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from subword._util.files import StrPath, file_errors
from subword._util.outputs import identity
from subword.errors import FileError

_SECONDS_BETWEEN_TRIES = 0.02


@contextmanager
def locked(path: StrPath, *, refusal: str | None = None) -> Iterator[None]:
    """Wait for whoever else holds `path`, or fail with `refusal`. A killed job holds nothing."""
    target = Path(os.path.realpath(path))
    # Not the file itself, which is replaced while it is held.
    lock = target.with_name(f".{target.name[:40]}.lock")
    while True:
        with file_errors("write", path):
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        # The last holder may have removed the file since we opened it.
        if _take(descriptor) and identity(descriptor) == identity(lock):
            break
        os.close(descriptor)
        if refusal is not None:
            raise FileError(refusal)
        time.sleep(_SECONDS_BETWEEN_TRIES)
    try:
        yield
    finally:
        # Windows removes no open file, and there the empty one stays.
        with suppress(OSError):
            lock.unlink()
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error means a file system without locks, on which one job alone must still run.
        return error.errno not in (errno.EAGAIN, errno.EACCES)
    return True
