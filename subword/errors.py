"""Every error is a SubwordError, and also the built-in exception that a caller would expect.

A message is one line that names the cause and the cure.
"""

import os
import re
import sys
import warnings


class SubwordError(Exception):
    """Bad input, a bad file or a bad setting."""


class SettingError(SubwordError, ValueError):
    """An option has a value that can't be used."""


class InputError(SubwordError, ValueError):
    """A text, corpus or word list can't be used."""


class FormatError(SubwordError, ValueError):
    """A model file is damaged or unsupported, or a format can't hold a model."""


class UnknownIdError(InputError, IndexError):
    """An id is not in the vocabulary."""


class UnknownTokenError(InputError, KeyError):
    """A token is not in a vocabulary that has no unknown token."""

    def __str__(self) -> str:
        # KeyError would put the message in quotes.
        return Exception.__str__(self)


class FileError(SubwordError, OSError):
    """A file can't be read, written or downloaded."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder does not exist."""


class MissingExtraError(SubwordError, ImportError):
    """An optional dependency is not installed."""


class TrainingError(SubwordError, ValueError):
    """Training diverged."""


class DeviceError(SubwordError, RuntimeError):
    """A device is absent or out of memory."""


class SubwordWarning(UserWarning):
    """The work was done, but not quite as asked."""


def no_words() -> InputError:
    return InputError("the corpus has no words: it is empty or blank; give it some text")


def warn(message: str) -> None:
    """Issue a SubwordWarning that points at the caller's code, however deep we are in ours."""
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SubwordWarning, stacklevel=level)


def without_secrets(text: str) -> str:
    """The text, with each URL in it less its user, password, query and fragment.

    >>> without_secrets("can't read zip://a::https://me:pw@host/a.zip?key=1: it is gone")
    "can't read zip://a::https://host/a.zip: it is gone"
    """
    # A Path makes one slash of a URL's two.
    text = re.sub(r"(?i)\b(https?|s?ftp|s3|gc?s|az|abfss?):/(?!/)", r"\1://", text)
    # What follows a colon is a password unless it is a port. People leave / and @ in it unquoted.
    text = re.sub(r"://(?:[^\s/:?#\[]*:(?!:|\d+[/?#])[^\s@]*@)?(?:[^\s/?#]*@)?", "://", text)
    return re.sub(r"""(://[^\s?#]*)[?#]\S*?(?=[.,:;)'">]*(?:\s|$))""", r"\1", text)
