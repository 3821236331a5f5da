import copy
import multiprocessing
import pickle
import threading
from collections import Counter
from dataclasses import asdict

import numpy as np
import pytest

from subword import BPE, ByteBPE, CharNGram, SubwordWarning, Vectors, WordPiece, train_vectors
from subword.corpus.reader import Corpus
from subword.errors import FileError, InputError, SettingError, TrainingError
from subword.skipgram import spool
from subword.vectors import evaluate_similarity
from subword.vectors.training import compiled
from subword.vectors.training.preparation import prepare
from subword.vectors.training.reading import Text
from subword.vectors.training.settings import TrainingSettings
from tests.support.shared_data import data_path, sample_lines
from tests.support.topic_corpus import QUICK, TOPICS, separation, write_corpus

TOKENIZERS = {
    "default": lambda path: {},
    "whole words": lambda path: {"subwords": False},
    "hashed": lambda path: {"tokenizer": CharNGram.train(path, buckets=50_000)},
    "exact": lambda path: {"tokenizer": CharNGram.train(path)},
    "bpe": lambda path: {"tokenizer": BPE.train(path, merges=200)},
    "byte bpe": lambda path: {"tokenizer": ByteBPE.train(path, merges=200)},
    "wordpiece": lambda path: {"tokenizer": WordPiece.train(path, vocab_size=350)},
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("training") / "topics.txt")


@pytest.fixture(scope="module")
def trained(corpus):
    return train_vectors(corpus, **QUICK)


def same(one, other):
    words = [*one.words, "unseenword", TOPICS[0][0] + "s"]
    return one.words == other.words and np.array_equal(one[words], other[words])


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("combine", ["mean", "sum"])
@pytest.mark.parametrize("kind", TOKENIZERS)
def test_topics_are_learned(corpus, kind, combine, model):
    options = QUICK | TOKENIZERS[kind](corpus) | {"epochs": 10}
    vectors = train_vectors(corpus, model=model, combine=combine, **options)
    assert sorted(vectors.words) == sorted(word for topic in TOPICS for word in topic)
    assert vectors.combine == combine
    assert separation(vectors) > 0.2


@pytest.mark.parametrize("instruction_set", ["portable", "avx2", "avx512"])
def test_many_threads_learn_as_well(corpus, instruction_set, monkeypatch):
    monkeypatch.setenv("SUBWORD_ISA", instruction_set)
    monkeypatch.setattr(compiled, "_PART_WORK", 1)
    assert separation(train_vectors(corpus, **QUICK | {"threads": 12})) > 0.2


def test_a_misspelt_word_lands_in_its_topic(trained):
    for topic in TOPICS:
        assert trained.most_similar(topic[0][:-1] + "é", topn=1)[0][0] in topic


def test_real_text_gives_vectors_that_agree_with_people():
    vectors = train_vectors(data_path("ptb/ptb.train.txt"), dim=32, threads=1)
    # Chance is 0, give or take 2.
    pairs = data_path("eval/men/MEN_dataset_natural_form_full")
    assert evaluate_similarity(vectors, pairs).spearman > 12
    assert "wednesday" in dict(vectors.most_similar("tuesday"))


def test_fasttexts_settings_are_obeyed(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("b a\u00a0a c\nc A\n" * 5 + "rare c\n", encoding="utf-8")
    with pytest.warns(SubwordWarning, match="subsample"):
        vectors = train_vectors(
            path, epochs=5, subsample=1e-4, min_count=5, punctuation="keep", recenter=False
        )
    assert vectors.words == ["c", "b", "a\u00a0a", "A"]
    assert vectors.vocab.counts.tolist() == [11, 5, 5, 5]
    tokenizer = vectors.tokenizer
    assert (tokenizer.min_n, tokenizer.max_n, tokenizer.buckets) == (3, 6, 2_000_000)
    assert vectors.settings == asdict(TrainingSettings()) | {"min_n": 3, "corpus_tokens": 27}
    assert vectors["c"].shape == (100,) and vectors["c"].dtype == np.float32


def test_only_subwords_in_use_have_rows(trained):
    used = set(trained.tokenizer.encode_batch(trained.words).values.tolist())
    assert set(trained.parts.table.row_ids.tolist()) == used
    assert len(trained.parts.table.matrix) < len(used) / 2
    assert trained.coverage("ЖЖЖЖ") == 0 and not trained["ЖЖЖЖ"].any()


def test_words_follow_the_tokenizers_rules(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("Fig, yam fig\n" * 5)
    tokenizer = WordPiece.train(path, vocab_size=120, lowercase=True)
    assert train_vectors(path, tokenizer=tokenizer, **QUICK).words == ["fig", ",", "yam"]


def test_a_word_without_subwords_has_a_zero_vector(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("a fig yam a\n" * 9)
    tokenizer = CharNGram.train_from_iterator(["fig"], buckets=99, min_n=4)
    for model in ("skipgram", "cbow"):
        vectors = train_vectors(path, tokenizer=tokenizer, model=model, **QUICK)
        assert not vectors["a"].any() and vectors["yam"].any()


def test_a_seed_reproduces_a_run_on_one_thread(corpus, trained):
    assert same(train_vectors(corpus, **QUICK, seed=0), trained)
    assert not same(train_vectors(corpus, **QUICK, seed=2**64 - 1), trained)


def test_the_corpus_may_come_in_any_form(corpus, trained, tmp_path, monkeypatch):
    text = corpus.read_text()
    messy = tmp_path / "messy.txt"
    messy.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").rstrip().encode())
    assert same(train_vectors(messy, **QUICK), trained)
    assert same(train_vectors(Corpus.from_texts(iter(text.splitlines())), **QUICK), trained)

    messy.write_text(text, encoding="utf-16")
    assert same(train_vectors(messy, encoding="utf-16", **QUICK), trained)
    with pytest.raises(InputError, match="encoding"):
        train_vectors(messy, **QUICK)

    monkeypatch.setattr(spool, "MAX_IN_MEMORY", 100)
    assert same(train_vectors(corpus, **QUICK), trained)


@pytest.mark.parametrize("line_words", [2, 7, 700, 20_000])
def test_an_epoch_visits_every_word_once_and_out_of_order(line_words, monkeypatch):
    monkeypatch.setattr(compiled, "_PART_WORK", 2**22)
    total = 20_000 // line_words * line_words
    lines = [" ".join(map(str, range(i, i + line_words))) for i in range(0, total, line_words)]
    given = {"dim": 1, "min_count": 1, "subsample": None}
    _, job = prepare(Text(Corpus.from_texts(lines)), given, None, lambda *_: None, 1, False)
    backend = compiled.CompiledBackend(job, 1)
    assert backend.parts > 1

    orders = []
    for epoch in range(2):
        order = []
        for part in range(backend.parts):
            targets, windows = backend.plan(epoch, part)
            words = targets[:, 0]
            first, last = words[windows[:, 0]], words[windows[:, 1] - 1]
            assert (first // line_words == last // line_words).all()
            assert (last - first == windows[:, 1] - 1 - windows[:, 0]).all()
            order += words.tolist()
        assert Counter(order) == Counter(range(total)) and order != sorted(order)
        orders.append(order)
    assert orders[0] != orders[1]


def test_progress_and_the_callback(corpus, trained):
    stages, reports, copies = [], [], []

    def on_epoch(report):
        reports.append(report)
        copies.append(report.vectors())

    def progress(*step):
        stages.append(step)

    assert same(train_vectors(corpus, **QUICK, on_epoch=on_epoch, progress=progress), trained)
    assert [(report.epoch, report.epochs) for report in reports] == [(1, 3), (2, 3), (3, 3)]
    assert 6 * np.log(2) > reports[0].loss > reports[-1].loss > 0
    assert reports[0].seconds_left == pytest.approx(2 * 6000 / reports[0].words_per_second)
    assert reports[-1].seconds_left == 0
    assert same(copies[-1], trained) and not same(copies[0], trained)
    assert stages[-1] == ("Training", 3 * 6000, 3 * 6000)


def test_an_interrupt_stops_the_threads(corpus, monkeypatch):
    def progress(name, done, total):
        if name == "Training":
            raise KeyboardInterrupt

    monkeypatch.setattr(compiled, "_PART_WORK", 1)
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        train_vectors(corpus, **QUICK | {"threads": 3, "epochs": 10**6}, progress=progress)
    assert threading.active_count() == before


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("lr", [50, 1e30, 1e300])
@pytest.mark.parametrize("lines", [3, 600])
def test_divergence_is_an_error_and_saves_nothing(tmp_path, model, lr, lines):
    path = write_corpus(tmp_path / "topics.txt", lines=lines)
    options = QUICK | {"min_count": 1, "model": model, "checkpoint": tmp_path / "saved"}
    with pytest.raises(TrainingError, match=r"learning rate, lr=(50|1e\+30+),"):
        train_vectors(path, lr=lr, **options)
    assert list(tmp_path.iterdir()) == [path]


def test_two_words_are_enough(tmp_path):
    path = tmp_path / "two.txt"
    path.write_text("a a a a a a a b\n" * 200)
    for options in [{}, {"noise_exponent": 10}, {"window": 50}]:
        assert np.isfinite(train_vectors(path, **QUICK, **options)[["a", "b"]]).all()


@pytest.mark.parametrize("options", [{"lr": 0.25}, {"window": 50, "negatives": 20}])
def test_bold_settings_that_fasttext_bears_do_not_diverge(options):
    text, losses = Corpus.from_texts(sample_lines("en")), []
    train_vectors(text, **QUICK, **options, on_epoch=lambda report: losses.append(report.loss))
    assert max(losses) < 6 * np.log(2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no words"),
        (" \n\n", "has no words"),
        ("a b c\n", "no word that occurs min_count=5"),
        ("a a a a a b\n", "only one word"),
        ("a\nb\n" * 5, "no line of"),
    ],
)
def test_a_corpus_with_nothing_to_learn(tmp_path, text, message):
    (tmp_path / "text.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        train_vectors(tmp_path / "text.txt")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"model": "glove"}, SettingError),
        ({"dim": 0}, SettingError),
        ({"dim": 1.5}, TypeError),
        ({"window": 1025}, SettingError),
        ({"epochs": 0}, SettingError),
        ({"negatives": 0}, SettingError),
        ({"lr": float("nan")}, SettingError),
        ({"subsample": 2}, SettingError),
        ({"combine": "max"}, SettingError),
        ({"seed": -1}, SettingError),
        ({"threads": 0}, SettingError),
        ({"min_n": 7}, SettingError),
        ({"buckets": None}, SettingError),
        ({"buckets": 9, "subwords": False}, SettingError),
        ({"subwords": False, "tokenizer": BPE.from_merges([("a", "b")])}, SettingError),
        ({"tokenizer": "tok.json"}, TypeError),
        ({"backend": "numba"}, SettingError),
        ({"backend": "compiled", "device": "cuda"}, SettingError),
        ({"on_epoch": True}, TypeError),
    ],
)
def test_a_bad_setting_is_named_before_the_corpus_is_opened(options, error):
    with pytest.raises(error, match=next(iter(options))):
        train_vectors("missing.txt", **options)


def test_a_bad_checkpoint_path_is_found_first(tmp_path):
    with pytest.raises(FileError, match="no folder"):
        train_vectors("missing.txt", checkpoint=tmp_path / "absent" / "file")


def test_trained_vectors_can_be_copied_and_saved(corpus, tmp_path):
    vectors = train_vectors(corpus, **QUICK | {"dim": np.int64(10), "lr": np.float32(0.05)})
    vectors.save(tmp_path / "saved")
    loaded = Vectors.load(tmp_path / "saved")
    for other in (loaded, copy.deepcopy(vectors), pickle.loads(pickle.dumps(vectors))):
        assert same(other, vectors) and other.settings == vectors.settings


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_training_works_after_a_fork(corpus):
    options = QUICK | {"threads": 2}
    train_vectors(corpus, **options)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert separation(pool.apply_async(train_vectors, [corpus], options).get(60)) > 0.2
