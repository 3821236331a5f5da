"""Published tokenizers from the Hugging Face hub, ours and the oracle's, loaded once."""

import copy
import functools

import pytest

import subword
from subword.errors import FileError
from subword.formats.huggingface.hub import fetch_tokenizer
from tests.support.resources import lacking


@functools.cache
def _fetched(name):
    try:
        return fetch_tokenizer(name)
    except FileError as error:
        return error


def folder(name):
    """The model's folder in the hub's cache. It may be out of reach: see `lacking`."""
    if isinstance(found := _fetched(name), FileError):
        # A mirror may lack this one, which says nothing of the hub if it has the others.
        if "SmolLM2" in name and folder("gpt2"):
            pytest.skip(f"this hub lacks {name}")
        lacking(f"the hub: {found}")
    return found


@functools.cache
def _loaded(name):
    return subword.load(folder(name))


def ours(name):
    return copy.copy(_loaded(name))


@functools.cache
def theirs(name):
    """The model in the tokenizers library, without its file's padding and truncation."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder(name) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def assert_same_encoding(tok, oracle, texts, *, offsets=True, decoding=True):
    """`tok` gives the ids, offsets and decoded text of `oracle`, a tokenizers.Tokenizer."""
    options = {"allow_special": True, "add_special_tokens": True}
    expected = oracle.encode_batch(texts)
    rows = tok.encode_batch(texts, **options).tolist()
    for text, row, theirs in zip(texts, rows, expected, strict=True):
        assert row == theirs.ids, ascii(text)
        if offsets:
            assert tok.encode_with_offsets(text, **options) == (row, theirs.offsets), ascii(text)
    if decoding:
        for skip in (False, True):
            decoded = oracle.decode_batch(rows, skip_special_tokens=skip)
            assert tok.decode_batch(rows, skip_special_tokens=skip) == decoded
