"""The quick comparison of a file with tokens agrees with parsing the file."""

import json

from hypothesis import given
from hypothesis import strategies as st

from subword._kernels.base.listings import is_json_of, is_lines_of, tokens_in_order

token_lists = st.lists(st.text('au0é字"\\', min_size=1, max_size=3), min_size=1, unique=True)
edits = st.tuples(st.integers(0, 99), st.integers(0, 2), st.sampled_from(['"', "a", "1", "\n", ""]))


def edited(text, edit):
    place, length, typed = edit
    place %= len(text)
    return text[:place] + typed + text[place + length :]


@given(token_lists, edits, st.booleans())
def test_lines(tokens, edit, paired):
    items = [[token, token[::-1]] for token in tokens] if paired else tokens
    lines = list(map(" ".join, items)) if paired else tokens
    assert is_lines_of("\n".join(["#version: 0.2", *lines]).encode(), items)
    text = edited("\n".join([*lines, ""]), edit)
    assert is_lines_of(text.encode(), items) == (text.removesuffix("\n").split("\n") == lines)


@given(token_lists, edits, st.booleans(), st.sampled_from([None, 2]))
def test_json(tokens, edit, ensure_ascii, indent):
    ids = {token: id for id, token in enumerate(tokens)}
    text = json.dumps(ids, ensure_ascii=ensure_ascii, indent=indent)
    assert is_json_of(text.encode(), tokens)
    if is_json_of(edited(text, edit).encode(), tokens):
        assert json.loads(edited(text, edit)) == ids


@given(st.lists(st.sampled_from([0, 1, 2, -1, True, 1.0, None, 2**70]), max_size=3))
def test_order(numbers):
    ids = dict(zip("abc", numbers, strict=False))
    counts_up = all(type(id) is int and id == place for place, id in enumerate(numbers))
    assert tokens_in_order(ids) == (list(ids) if counts_up else None)
