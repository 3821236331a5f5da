"""Published tokenizers from the Hugging Face hub, ours and the oracle's, loaded once."""

import copy
import functools

import pytest

import subword
from subword.errors import FileError
from subword.formats.hub import fetch_tokenizer


@functools.cache
def _fetched(name):
    try:
        return fetch_tokenizer(name)
    except FileError as error:
        return error


def folder(name):
    """The model's folder in the hub's cache. Where it is out of reach, the test is skipped."""
    if isinstance(found := _fetched(name), FileError):
        pytest.skip(f"needs the hub: {found}")
    return found


@functools.cache
def _loaded(name):
    return subword.load(folder(name))


def ours(name):
    return copy.copy(_loaded(name))


@functools.cache
def theirs(name):
    """The model in the tokenizers library, without the padding and truncation that its file sets."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder(name) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
