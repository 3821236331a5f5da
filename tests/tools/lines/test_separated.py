import random

import pytest

from subword import BPE, load
from subword.corpus.reader import Corpus
from subword.tools import Segmenter
from subword.tools.lines import separated
from subword.tools.lines.separated import SeparatedLines

LETTERS = [*"aaabbcA_@\t\xa0\x1f¨", " ", " ", " ", "@@"]


def random_lines(seed, letters):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=rng.randrange(30))) for _ in range(300)]


@pytest.mark.parametrize("vocabulary", [None, {"a@@": 1, "ab": 1, "b": 1, "aa@@": 1}])
@pytest.mark.parametrize(
    "options",
    [{}, {"byte_fallback": True}, {"lowercase": True}, {"normalization": "NFKC"}, "codes"],
)
@pytest.mark.parametrize("chunk_size", [12, 1 << 20])
def test_a_corpus_is_written_as_its_lines_are(
    tmp_path, monkeypatch, options, vocabulary, chunk_size
):
    monkeypatch.setattr(separated, "CHUNK_SIZE", chunk_size)
    path = tmp_path / "file"
    if options == "codes":
        path.write_text("#version: 0.2\na b</w>\na a\naa b\n@ @</w>\nA _\nc \t\n\xa0 ¨\n", "utf-8")
        tokenizer = load(path, format="subword-nmt")
    else:
        tokenizer = BPE.train_from_iterator(random_lines(0, LETTERS), merges=60, **options)
    segmenter = Segmenter(tokenizer, vocabulary=vocabulary)
    lines = random_lines(1, [*LETTERS, *LETTERS, "猫", "\r "])
    expected = "".join(segmenter.segment(line) + "\n" for line in lines).encode()
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    for corpus in (Corpus(path), Corpus.from_texts(lines)):
        assert b"".join(SeparatedLines(segmenter).encode(corpus)) == expected


def test_one_long_line_is_written_a_piece_at_a_time(tmp_path):
    (tmp_path / "text").write_text("taller  fast " * 400_000)
    tokenizer = BPE.train_from_counts({"fast": 4, "faster": 3, "tall": 5, "taller": 4}, merges=10)
    blocks = list(SeparatedLines(Segmenter(tokenizer)).encode(Corpus(tmp_path / "text")))
    assert b"".join(blocks) == b"tall@@ er fast " * 400_000 + b"\n"
    assert max(map(len, blocks)) < 3_000_000


def test_dropout_is_the_same_at_any_thread_count_and_decodes(tmp_path):
    text = "taller faster 猫\nfast tall\n" * 100_000
    (tmp_path / "text").write_bytes(text.replace("猫", "a", 99_990).encode())
    tokenizer = BPE.train_from_counts({"fast": 4, "faster": 3, "tall": 5, "taller": 4}, merges=10)
    lines, corpus = SeparatedLines(Segmenter(tokenizer)), Corpus(tmp_path / "text")
    one, three = (b"".join(lines.encode(corpus, dropout=0.2, seed=1, threads=n)) for n in (1, 3))
    assert one == three != b"".join(lines.encode(corpus))
    assert one.replace(b"@@ ", b"") == (tmp_path / "text").read_bytes()
