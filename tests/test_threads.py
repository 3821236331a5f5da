"""Work that is large enough for eight threads to meet in it. `make race` watches them do so."""

import random
import threading

import pytest

from subword import BPE, ByteBPE, Unigram, WordPiece
from subword._util import threads
from subword.corpus import Corpus, counting, threaded_reading, to_ids
from subword.text.splitting import Splitting
from subword.tools.lines import tokens


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr(threads, "cores_at_hand", lambda: 8)


@pytest.fixture(scope="module")
def lines():
    """New words keep coming, short and long, so that the cache grows while it is read."""
    chooser = random.Random(0)
    words = ["".join(chooser.choices("abcdeé漢", k=chooser.randint(1, 24))) for _ in range(20_000)]
    return [" ".join(chooser.choices(words[: 10 + 5 * row], k=20)) for row in range(4000)]


@pytest.fixture(scope="module")
def corpus(lines, tmp_path_factory):
    path = tmp_path_factory.mktemp("threads") / "a.txt"
    path.write_text("\n".join(lines), encoding="utf-8")
    return Corpus(path)


@pytest.mark.parametrize("model", [BPE, ByteBPE, WordPiece, Unigram])
def test_a_cold_cache_is_shared(model, lines, monkeypatch):
    monkeypatch.setattr(to_ids, "_SLICE", 1 << 16)
    tok = model.train_from_iterator(lines[:100], vocab_size=300)
    assert tok.encode_batch(lines, threads=8) == tok.encode_batch(lines, threads=1)
    shared, alone = (tok.trace(lines[:800], threads=count) for count in (8, 1))
    assert shared.ids == alone.ids
    assert (shared.spans == alone.spans).all()


def test_a_file_is_encoded(lines, corpus, monkeypatch):
    monkeypatch.setattr(tokens, "CHUNK_SIZE", 1 << 16)
    tok = ByteBPE.train_from_iterator(lines[:100], vocab_size=300)
    writer = tokens.TokenLines(tok)
    assert b"".join(writer.encode(corpus, threads=8)) == writer.write(tok.encode_batch(lines))


def test_words_are_counted(corpus, monkeypatch):
    alone = counting.count_words(corpus, Splitting(), threads=1)
    read = threaded_reading.chunk_readers
    monkeypatch.setattr(counting, "chunk_readers", lambda *given: read(*given, 1 << 16))
    shared = counting.count_words(corpus, Splitting(), threads=8)
    assert list(shared.to_dict().items()) == list(alone.to_dict().items())


def test_as_many_work_at_once_as_there_are_cores_and_no_more():
    together = threading.Barrier(8, timeout=60)

    def meet(_):
        together.wait()
        return threading.get_ident()

    assert len(set(threads.ordered_map(meet, range(64), 32))) == 8


@pytest.mark.parametrize("weight, taken", [(1, 5), (0.25, 17), (100, 1)])
def test_the_items_in_flight_are_bounded_by_their_weight(weight, taken):
    items = iter(range(100))
    assert next(threads.ordered_map(abs, items, 2, lambda _: weight)) == 0
    assert next(items) == taken
