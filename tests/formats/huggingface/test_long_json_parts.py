"""The quick reader of a tokenizer.json's vocabulary and merges, against Python's parser."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import SubwordError
from subword._kernels.base.json_tokens import read_scored_list
from subword._kernels.models.merge_lists import MergeList
from subword._util.documents import read_json
from subword.formats.huggingface.scored_pieces import NumberedTokens, read_any_json

TOKENS = st.text('ab"\\/\n\0é漢😀', min_size=1, max_size=4)
LAYOUTS = st.sampled_from([{}, {"indent": 2}, {"separators": (",", ":"), "ensure_ascii": False}])
SAMPLE = b'{"model": {"vocab": {"a": 0, "b": 1, "\\u00e9": 2}, "merges": ["a b", ["b", "a"]]}}'


def outcome(read, path):
    """The model with its parts in one spelling, or the message."""
    try:
        model = read(path).get("model")
    except SubwordError as error:
        return str(error)
    if isinstance(model, dict):
        if isinstance(vocab := model.get("vocab"), NumberedTokens):
            model["vocab"] = {token: id for id, token in enumerate(vocab.tokens)}
        if isinstance(merges := model.get("merges"), list | MergeList):
            model["merges"] = [m.split(" ") if isinstance(m, str) else list(m) for m in merges]
    return model


@given(
    st.lists(TOKENS, min_size=1, unique=True),
    st.lists(st.tuples(TOKENS, TOKENS), min_size=1),
    st.booleans(),
    LAYOUTS,
)
def test_the_usual_layouts_are_read_apart(tmp_path, tokens, pairs, spaced, layout):
    vocab, lines = {token: id for id, token in enumerate(tokens)}, list(map(" ".join, pairs))
    document = {"model": {"vocab": vocab, "merges": lines if spaced else pairs}}
    (path := tmp_path / "a.json").write_bytes(json.dumps(document, **layout).encode())
    model = read_any_json(path)["model"]
    assert model["vocab"].tokens == tokens
    assert list(model["merges"]) == pairs
    assert model["merges"].to_lines().decode() == "\n".join([*lines, ""])


@pytest.mark.parametrize("stray", [b"", b"0", b"a", b" ", b'"', b",", b"\\", b"\xff", b"\\ud800"])
def test_a_damaged_file_is_read_or_refused_as_by_the_parser(tmp_path, stray):
    path = tmp_path / "a.json"
    for place in range(len(SAMPLE)):
        for rest in (SAMPLE[place:], SAMPLE[place + 1 :], b""):
            path.write_bytes(SAMPLE[:place] + stray + rest)
            assert outcome(read_any_json, path) == outcome(read_json, path)


@given(
    st.lists(
        st.text(min_size=1, max_size=30).map(str.encode)
        | st.sampled_from([b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80", b"\xe2\x96", b"\x80"])
        | st.binary(max_size=3),
        max_size=3,
    )
)
def test_a_piece_is_decoded_or_refused_as_by_python(parts):
    piece = bytes(byte for byte in b"".join(parts) if byte >= 0x20 and byte not in b'"\\')
    data = b'[["' + piece + b'", -1.5]]'
    if piece.decode(errors="ignore").encode() == piece:
        assert read_scored_list(data, 0)[0] == [piece.decode()]
    else:
        with pytest.raises(UnicodeDecodeError):
            read_scored_list(data, 0)
