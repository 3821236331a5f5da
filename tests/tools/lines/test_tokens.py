import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import BPE, ByteBPE, CharNGram, Ragged, WordPiece
from subword.corpus.reader import Corpus
from subword.tools.lines import tokens
from subword.tools.lines.tokens import TokenLines

TRAINING = ["fig yam figs a_b", "yams " + "long" * 8, "long" * 8 + " 한글 fig"] * 2
PIECES = ["fig", "yam", "long" * 8, "한", "_", "\\", "\x01", " ", " ", "  ", "\t", "."]
LINES = st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), max_size=5)
RECIPES = {
    "bpe": lambda: BPE.train_from_iterator(TRAINING, byte_fallback=True),
    "bytes": lambda: ByteBPE.train_from_iterator(TRAINING),
    "pattern": lambda: ByteBPE.train_from_iterator(TRAINING, pattern=r"\S+\s*|\s+"),
    "wordpiece": lambda: WordPiece.train_from_iterator(TRAINING),
    "ngrams": lambda: CharNGram.train_from_iterator(TRAINING),
    "hashed": lambda: CharNGram.train_from_iterator(TRAINING, buckets=100),
}


@pytest.fixture(scope="module", params=RECIPES)
def tokenizer(request):
    return RECIPES[request.param]()


def joined(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


@given(lines=LINES, ids=st.booleans(), as_records=st.booleans(), special=st.booleans())
def test_lines_cut_anywhere_encode_as_each_does_alone(
    tmp_path, monkeypatch, tokenizer, lines, ids, as_records, special
):
    monkeypatch.setattr(tokens, "CHUNK_SIZE", 16)
    (tmp_path / "a.txt").write_bytes("".join(line + "\n" for line in lines).encode())
    corpus = Corpus.from_texts(lines) if as_records else Corpus(tmp_path / "a.txt")
    blocks = TokenLines(tokenizer, ids=ids).encode(corpus, threads=1, add_special_tokens=special)
    encode = tokenizer.encode if ids else tokenizer.tokenize
    assert b"".join(blocks) == joined(encode(line, add_special_tokens=special) for line in lines)


def test_ids_decode_as_each_row_does_alone(tokenizer):
    rows = tokenizer.encode_batch([*TRAINING, "", "kiwi"]).tolist()
    corpus = Corpus.from_texts(joined(rows).decode().splitlines())
    decoded = b"".join(TokenLines(tokenizer, ids=True).decode(corpus))
    assert decoded.decode().split("\n")[:-1] == tokenizer.decode_batch(rows)


def test_dropout_does_not_depend_on_chunks_or_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(tokens, "CHUNK_SIZE", 50)
    (tmp_path / "a.txt").write_bytes("\n".join(TRAINING * 9).encode())
    bpe, options = RECIPES["bpe"](), {"dropout": 0.3, "seed": 1}
    blocks = TokenLines(bpe, ids=True).encode(
        Corpus([tmp_path / "a.txt"] * 2), threads=3, **options
    )
    assert b"".join(blocks) == joined(bpe.encode_batch(TRAINING * 18, **options))


def test_a_long_line_is_streamed(tmp_path):
    (tmp_path / "a.txt").write_text("fig yam " * 5000)
    chunks = Corpus(tmp_path / "a.txt").chunks(RECIPES["bytes"]().line_cut(), 1000)
    assert max(len(chunk.data) for chunk in chunks) < 1100


def test_awkward_tokens_stay_on_their_line_and_apart():
    tokens = ["[UNK]", "a b", "a\\x20b", "c\nd", "", "\ufeffe", "f\r"]
    lines = TokenLines(WordPiece.from_tokens(tokens))
    written = lines.write(Ragged.from_lists([range(1, 7)])).decode()
    assert written == r"\a\x20b a\x20b c\nd \e \ufeffe f\r" + "\n"
    decoded = b"".join(lines.decode(Corpus.from_texts([written.strip()])))
    assert decoded.decode() == " ".join(tokens[1:]) + "\n"


@pytest.mark.parametrize("id", [-1, 999999])
def test_an_id_outside_the_vocabulary_is_refused(id):
    with pytest.raises(IndexError, match=str(id)):
        TokenLines(RECIPES["bpe"]()).write(Ragged.from_lists([[id]]))
