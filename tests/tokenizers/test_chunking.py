import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import ByteBPE, SubwordError
from subword.tokenizers import chunking
from tests.reference import chunking as reference
from tests.support import tokenizer_samples as samples
from tests.support.cli_runner import failure, run

BYTES = ByteBPE.from_merges([])
BITS = [
    *["a", "word", "Word", "Dr", "long" * 9, " ", " ", " ", "\n", "\r\n", "\n\n", "\t", "\u2029"],
    *[". ", ".", "!", '"', ",", "-", "。", "」", "字", "é", "\u0301", "\u200d", "😀", "🇰", "1"],
]
prose = st.lists(st.sampled_from(BITS), max_size=40).map("".join)


@given(prose, st.integers(4, 70), st.integers(0, 40))
def test_chunks_are_those_of_the_plain_twin(text, limit, overlap):
    overlap %= limit
    spans = BYTES.chunk(text, limit, overlap=overlap, return_offsets=True)
    assert spans == reference.spans(BYTES, text, limit, overlap)


@given(
    st.sampled_from(["gpt2", "own-pattern", "bpe-folded", "uncased"]),
    samples.texts,
    st.integers(19, 40),
    st.integers(0, 10),
)
def test_each_chunk_fits_on_its_own_and_nothing_is_lost(name, text, limit, overlap):
    tok = samples.trained(name)
    spans = tok.chunk(text, limit, overlap=overlap, return_offsets=True)
    assert tok.chunk(text, limit, overlap=overlap) == [text[start:end] for start, end in spans]
    done = 0
    for start, end in spans:
        assert start <= done < end and (overlap or start == done)
        assert len(tok.encode(text[start:end])) <= limit
        assert len(tok.encode(text[start:done])) <= overlap
        done = end
    assert done == len(text)


@pytest.mark.parametrize(
    ("limit", "chunks"),
    [
        (30, ["One. Two.\n\n", "Three.\nFour. Five and six."]),
        (20, ["Three.\n", "Four. Five and six."]),
        (16, ["Four. ", "Five and six."]),
        (10, ["Five and ", "six."]),
        (30, ["It rained. ", "Dr. Li came, e.g. by bus, too"]),
        (32, ["It rained. ", "A line was wrapped\nright here."]),
        (20, ["if a:\n    b = 1\n", "    c = 2\n"]),
        (20, ["好。「对！」", "今天，明天"]),
        (12, ["ab", "👩\u200d🔬", "e\u0301🇰🇷", "🇫🇮"]),
    ],
)
def test_the_best_border_in_reach_is_taken(limit, chunks):
    assert BYTES.chunk("".join(chunks), limit) == chunks


def test_an_overlap_starts_at_a_word_or_without_spaces_at_a_character():
    assert BYTES.chunk("aa bb cc dd ee", 9, overlap=4) == ["aa bb cc ", "cc dd ee"]
    assert BYTES.chunk("字" * 60, 120, overlap=7, return_offsets=True) == [(0, 40), (38, 60)]


def test_a_text_that_just_fits_is_one_chunk():
    tok = samples.trained("gpt2")
    for text in filter(None, samples.random_texts(200, 60)):
        assert tok.chunk(text, len(tok.encode(text))) == [text]


def test_sections_end_at_paragraphs_whatever_the_threads(monkeypatch):
    monkeypatch.setattr(chunking, "SECTION", 1)
    text = "It is. So.\n\n" * 8000
    assert BYTES.chunk(text, 20, threads=1) == ["It is. So.\n\n"] * 8000
    assert BYTES.chunk(text, 30, threads=3) == BYTES.chunk(text, 30, threads=1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a 字", {"max_tokens": 2}, "'字' at position 2 is 3 tokens"),
        ("a b", {"max_tokens": 0}, "max_tokens must be at least 1"),
        ("a b", {"max_tokens": 2, "overlap": 2}, "overlap= .* must be less"),
        ("a b \ud800 c", {"max_tokens": 9}, "lone surrogate"),
    ],
)
def test_what_cannot_be_cut_is_refused(text, options, message):
    with pytest.raises(SubwordError, match=message):
        BYTES.chunk(text, **options)


def test_the_command_cuts_each_file_and_each_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BYTES.save("tok.json")
    (tmp_path / "a.txt").write_bytes("\ufeffOne.\r\nTwo.\r\n\r\nA\u2028b".encode())
    (tmp_path / "b.jsonl").write_text('{"t": ""}\n{"t": "ab cd"}\n')
    lines = run("chunk", "tok.json", "a.txt", "--max-tokens", 12).stdout.splitlines()
    assert list(map(json.loads, lines)) == [
        {"source": "a.txt", "start": 0, "end": 11, "text": "One.\nTwo.\n\n"},
        {"source": "a.txt", "start": 11, "end": 14, "text": "A\u2028b"},
    ]
    listed = run("chunk", "tok.json", "-i", "b.jsonl", "--field", "t", "--json").stdout
    assert json.loads(listed) == [
        {"source": "b.jsonl", "record": 1, "start": 0, "end": 5, "text": "ab cd"}
    ]
    assert "--overlap" in failure("chunk", "tok.json", "--overlap", 128, input="")
