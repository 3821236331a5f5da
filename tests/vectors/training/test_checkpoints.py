import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from subword import Vectors, train_vectors
from subword.errors import FormatError, SettingError
from subword.vectors import train_further
from subword.vectors.training import compiled, epochs
from tests.support.topic_corpus import QUICK, separation, write_corpus

FIXTURE = Path(__file__).parents[2] / "fixtures" / "checkpoint-v1.vectors"


class Stop(Exception):
    pass


def stop(report):
    raise Stop


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "topics.txt")


@pytest.fixture
def checkpoint(corpus, tmp_path):
    with pytest.raises(Stop):
        train_vectors(corpus, **QUICK, checkpoint=tmp_path / "checkpoint", on_epoch=stop)
    return tmp_path / "checkpoint"


def assert_same(one, other):
    assert one.settings == other.settings
    np.testing.assert_array_equal(one.parts.table.matrix, other.parts.table.matrix)
    np.testing.assert_array_equal(one.parts.output, other.parts.output)


@pytest.mark.parametrize("names", [lambda d: d, lambda d: f"{d}/*", lambda d: sorted(d.iterdir())])
def test_a_checkpoint_in_the_corpus_folder_is_not_part_of_the_corpus(names, corpus, tmp_path):
    path = tmp_path / "run.ckpt"
    with pytest.raises(Stop):
        train_vectors(names(tmp_path), **QUICK, checkpoint=path, on_epoch=stop)
    shutil.copy(path, tmp_path / ".run.ckpt.0123abcd.part")
    reports = []
    resumed = train_vectors(names(tmp_path), **QUICK, checkpoint=path, on_epoch=reports.append)
    assert [report.epoch for report in reports] == [2, 3]
    assert_same(resumed, train_vectors(corpus, **QUICK))


def test_a_corpus_file_is_never_taken_for_the_checkpoint(corpus, tmp_path):
    before = corpus.read_bytes()
    with pytest.raises(FormatError, match=r"not a checkpoint; name another file$"):
        train_vectors(tmp_path, **QUICK, checkpoint=corpus)
    assert corpus.read_bytes() == before


def test_a_killed_run_resumes_to_the_same_vectors(corpus, tmp_path):
    program = (
        "import json, os, sys, subword\n"
        "subword.train_vectors(sys.argv[1], checkpoint=sys.argv[2], **json.loads(sys.argv[3]),"
        " on_epoch=lambda report: os._exit(9))"
    )
    path = tmp_path / "checkpoint"
    killed = subprocess.run([sys.executable, "-c", program, corpus, path, json.dumps(QUICK)])
    assert killed.returncode == 9
    reports = []
    resumed = train_vectors(corpus, **QUICK, checkpoint=path, on_epoch=reports.append)
    assert [report.epoch for report in reports] == [2, 3]
    assert_same(resumed, train_vectors(corpus, **QUICK))

    assert_same(train_vectors(corpus, **QUICK, checkpoint=path, on_epoch=stop), resumed)


def test_a_long_epoch_resumes_part_of_the_way_through(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "_PART_WORK", 1)
    monkeypatch.setattr(compiled.CompiledBackend, "stretch", 5)
    whole, path = train_vectors(corpus, **QUICK), tmp_path / "checkpoint"

    def progress(name, done, total):
        if name == "Training" and done > total / 6:
            raise Stop

    with monkeypatch.context() as patch, pytest.raises(Stop):
        patch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
        train_vectors(corpus, **QUICK, checkpoint=path, progress=progress)
    note = Vectors.load(path).settings["checkpoint"]
    assert (note["epoch"], note["part"], note["parts"]) == (0, 10, 24)
    assert_same(train_vectors(corpus, **QUICK, checkpoint=path), whole)


def test_further_training_resumes_but_not_from_another_model(corpus, tmp_path):
    start, path = train_vectors(corpus, **QUICK), tmp_path / "checkpoint"
    with pytest.raises(Stop):
        train_further(start, corpus, threads=1, checkpoint=path, on_epoch=stop)
    with pytest.raises(SettingError, match="starting model"):
        train_further(train_vectors(corpus, **QUICK, seed=1), corpus, seed=0, checkpoint=path)
    resumed = train_further(start, corpus, threads=1, checkpoint=path)
    assert_same(resumed, train_further(start, corpus, threads=1))


def test_a_checkpoint_opens_as_vectors(corpus, checkpoint):
    assert separation(Vectors.load(checkpoint)) > 0.2


def test_another_runs_checkpoint_is_refused_and_kept(corpus, checkpoint):
    before = checkpoint.read_bytes()
    with pytest.raises(SettingError, match="epochs=3, not 4"):
        train_vectors(corpus, **QUICK | {"epochs": 4}, checkpoint=checkpoint)
    with pytest.raises(SettingError, match="another corpus, tokenizer"):
        train_vectors(corpus, **QUICK, max_n=5, checkpoint=checkpoint)
    corpus.write_text(corpus.read_text().replace(" ", "\n", 1))
    with pytest.raises(SettingError, match="another corpus"):
        train_vectors(corpus, **QUICK, checkpoint=checkpoint)
    assert checkpoint.read_bytes() == before


def test_no_other_file_is_taken_for_a_checkpoint(corpus, tmp_path):
    train_vectors(corpus, **QUICK).save(tmp_path / "finished")
    for path in (corpus, tmp_path / "finished"):
        before = path.read_bytes()
        with pytest.raises(FormatError, match="not a checkpoint"):
            train_vectors(corpus, **QUICK, checkpoint=path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("change", [{"epoch": 4}, {"epoch": -1}, {"parts": 0}, {"part": "1"}])
def test_an_impossible_position_is_refused(corpus, checkpoint, tmp_path, change):
    saved = Vectors.load(checkpoint)
    saved.parts.settings["checkpoint"] |= change
    saved.save(tmp_path / "edited")
    with pytest.raises(FormatError, match="inconsistent"):
        train_vectors(corpus, **QUICK, checkpoint=tmp_path / "edited")


def test_a_checkpoint_cut_in_half_is_refused(corpus, checkpoint):
    checkpoint.write_bytes(checkpoint.read_bytes()[: checkpoint.stat().st_size // 2])
    with pytest.raises(FormatError, match="cut short"):
        train_vectors(corpus, **QUICK, checkpoint=checkpoint)


def test_a_checkpoint_of_the_first_release_resumes(tmp_path):
    (tmp_path / "text.txt").write_bytes(b"fig yam figs yams\n" * 20)
    path, reports = shutil.copy(FIXTURE, tmp_path), []
    options = {"dim": 4, "epochs": 2, "subsample": None, "on_epoch": reports.append}
    vectors = train_vectors(tmp_path / "text.txt", checkpoint=path, **options)
    assert [report.epoch for report in reports] == [2]
    assert vectors.words == ["fig", "yam", "figs", "yams"]


def test_a_report_pickles_with_its_epochs_vectors(corpus):
    pickles = []
    last = train_vectors(corpus, **QUICK, on_epoch=lambda each: pickles.append(pickle.dumps(each)))
    first, *_, final = map(pickle.loads, pickles)
    assert_same(final.vectors(), last)
    assert (
        first.epoch == 1 and (first.vectors().parts.table.matrix != last.parts.table.matrix).any()
    )
