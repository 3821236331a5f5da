import inspect

import numpy as np
import pytest

from subword import BPE, Vectors, train_vectors
from subword.cli.commands.train_vectors import train_vectors as command
from tests.support.cli_runner import failure, run
from tests.support.topic_corpus import QUICK, topic_words, write_corpus

FLAGS = ["--dim", 16, "--epochs", 3, "--subsample", "none", "--threads", 1]


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_corpus(tmp_path / "text.txt")


def test_it_writes_what_the_library_trains(corpus):
    result = run("train-vectors", "-", "-o", "out", *FLAGS, "--verbose", input=corpus.read_text())
    assert result.stdout.startswith("Wrote out: 48 words, 16 dimensions")
    assert " with --epochs 3 --subsample none --lr 0.05 --window 5 --min-n 3" in result.stdout
    assert [line.split(": loss")[0] for line in result.stderr.splitlines()] == [
        f"epoch {epoch} of 3" for epoch in (1, 2, 3)
    ]
    written, trained = Vectors.load("out"), train_vectors(corpus, **QUICK)
    np.testing.assert_array_equal(written[trained.words], trained[trained.words])


def test_the_help_shows_the_librarys_defaults():
    defaults = inspect.signature(train_vectors).parameters
    options = [each for each in command.params[1:] if each.name in defaults]
    shown = [each for each in options if each.show_default]
    assert len(shown) > 10
    for option in shown:
        # The library has to tell whether min_count was given.
        default = 5 if option.name == "min_count" else defaults[option.name].default
        assert option.type(option.default) == default


def test_a_tokenizer_and_word2vec(corpus):
    BPE.train(corpus, merges=50).save("bpe.json")
    run("train-vectors", corpus, "-o", "bpe", *FLAGS, "--tokenizer", "bpe.json", "--combine", "sum")
    assert isinstance(Vectors.load("bpe").tokenizer, BPE) and Vectors.load("bpe").combine == "sum"
    run("train-vectors", corpus, "-o", "plain", *FLAGS, "--no-subwords")
    assert Vectors.load("plain").tokenizer is None


def test_further_training_keeps_the_models_settings(corpus, tmp_path):
    run("train-vectors", corpus, "-o", "out", *FLAGS, "--model", "cbow")
    new = write_corpus(tmp_path / "new.txt", topic_words(1, seed=5))
    run("train-vectors", new, "-o", "out", "--start-from", "out", "--epochs", 1)
    vectors = Vectors.load("out")
    assert (len(vectors), vectors.settings["model"], vectors.settings["epochs"]) == (60, "cbow", 1)
    run("train-vectors", new, "-o", "out", "--start-from", "out", "--min-n", 2, status=2)


@pytest.mark.parametrize(
    ("name", "format"), [("m.bin", "fasttext"), ("m.vec", "vec"), ("m.vec.gz", "vec")]
)
def test_a_name_of_fasttexts_gets_that_format(corpus, name, format):
    for output in (name, "ours"):
        notices = run("train-vectors", corpus, "-o", output, *FLAGS, "--buckets", 500).stderr
        assert "won't split punctuation" in notices if output == "m.bin" else notices == ""
    theirs, ours = Vectors.load(name, format=format), Vectors.load("ours")
    np.testing.assert_allclose(theirs[ours.words], ours[ours.words], atol=1e-4)
    run("shrink", "ours", "--words", 5, "-o", f"small-{name}")
    assert list(Vectors.load(f"small-{name}", format=format).words) == list(ours.words)[:5]
    run("shrink", "ours", "--half", "-o", f"half-{name}", status=2)


@pytest.mark.parametrize("flags", ["--tokenizer bpe.json", "--combine sum"])
def test_a_format_that_cant_hold_the_model_is_refused_before_training(corpus, flags):
    BPE.train(corpus, merges=50).save("bpe.json")
    arguments = ["train-vectors", corpus, *FLAGS, "--verbose"]
    assert "can't hold" in failure(*arguments, *flags.split(), "-o", "m.bin")
    run(*arguments, *flags.split(), "-o", "ours")
    assert "can't hold" in failure(*arguments, "--start-from", "ours", "-o", "m.bin")


def test_further_training_in_place_never_changes_the_format(corpus):
    train_vectors(corpus, **QUICK).save("m.vec")
    assert "also an input" in failure("train-vectors", corpus, "--start-from=m.vec", "-om.vec")


def test_a_checkpoint_is_resumed(corpus):
    arguments = ["train-vectors", corpus, *FLAGS, "--checkpoint", "saved", "--verbose"]
    assert "epoch 3" in run(*arguments, "-o", "first").stderr
    assert "epoch" not in run(*arguments, "-o", "second").stderr
    np.testing.assert_array_equal(
        Vectors.load("first").parts.table.matrix, Vectors.load("second").parts.table.matrix
    )


def test_bad_input_is_one_line_and_nothing_is_written(corpus, tmp_path):
    assert "lr=50" in failure("train-vectors", corpus, "-o", "out", *FLAGS, "--lr", 50)
    assert "no folder" in failure("train-vectors", "missing.txt", "-o", "absent/out")
    assert "also an input" in failure("train-vectors", corpus, "-o", corpus)
    assert "also an input" in failure("train-vectors", tmp_path, "-o", corpus)
    assert "dim" in failure("train-vectors", corpus, "-o", "out", "--dim", 0)
    assert list(tmp_path.iterdir()) == [corpus]
