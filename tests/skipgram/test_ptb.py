"""The textbook's values on the real Penn Treebank, and its download from a loopback server."""

import hashlib
import http.server
import io
import threading
import zipfile
from collections import Counter

import numpy as np
import pooch
import pytest

from subword import Vocab
from subword.errors import FileError, MissingFileError, SettingError
from subword.skipgram import (
    SkipGramData,
    get_centers_and_contexts,
    get_negatives,
    load_data_ptb,
    ptb,
    read_ptb,
    subsample,
    subsampling_report,
)
from tests.support.shared_data import data_path


@pytest.fixture(scope="module")
def data():
    return SkipGramData(data_path("ptb/ptb.train.txt"))


def test_the_steps_give_the_books_values():
    sentences = read_ptb(data_path("ptb"))
    assert len(sentences) == 42_068
    vocab = Vocab(sentences, min_freq=10)
    assert len(vocab) == 6_719

    subsampled, counter = subsample(sentences, vocab, seed=0)
    after = Counter(word for line in subsampled for word in line)
    assert counter.total() == 820_056
    assert (counter["the"], after["the"]) == (50_770, pytest.approx(2_040, abs=180))
    assert (counter["join"], after["join"]) == (45, 45)

    corpus = [vocab[line] for line in subsampled]
    centers, contexts = get_centers_and_contexts(corpus, 5, seed=0)
    assert len(centers) == pytest.approx(342_000, rel=0.005)
    assert sum(map(len, contexts)) == pytest.approx(1_500_000, rel=0.007)

    negatives = get_negatives(contexts[:20_000], vocab, counter, 5, seed=0)
    for own, noise in zip(contexts, negatives, strict=False):
        assert len(noise) == 5 * len(own) and not {0, *own} & set(noise)


def test_the_vocabularies_have_the_books_sizes(data):
    assert (len(data.vocab), data.vocab.to_tokens([0, 1])) == (6_719, ["<unk>", "the"])
    assert (data.vocab.counts[1:].sum(), data.vocab.counts[1]) == (820_056, 50_770)
    subwords = data.tokenizer.vocab
    assert len(subwords) - len(subwords.special_tokens) == 55_290


def test_an_epoch_has_the_books_sizes(data):
    assert [part.shape for part in next(data.batches(512))] == [(512, 1), *[(512, 60)] * 3]
    centers, pairs, noise = [], 0, np.zeros(len(data.vocab))
    for center, rows, masks, labels in data.batches(512):
        centers.append(center[:, 0])
        pairs += labels.sum()
        noise += np.bincount(rows[masks > labels], minlength=len(noise))
    seen = np.bincount(np.concatenate(centers))
    assert seen.sum() == pytest.approx(342_000, rel=0.005)
    assert pairs == pytest.approx(1_500_000, rel=0.007)
    assert seen[data.vocab["the"]] == pytest.approx(2_040, abs=180)
    assert (noise.sum(), noise[0]) == (5 * pairs, 0)
    weights = data.vocab.counts[1:] ** 0.75
    # Leaving out the contexts takes a little from the commonest words.
    assert noise[1:51] / noise.sum() == pytest.approx(weights[:50] / weights.sum(), rel=0.05)


def test_the_report_has_the_books_counts():
    report = subsampling_report(data_path("ptb/ptb.train.txt"))
    assert (report.sentences, report.words_known) == (42_068, 820_056)
    assert report.counts("the") == (50_770, pytest.approx(2_040, abs=180))
    assert report.counts("join") == (45, 45)


def test_the_loader_gives_arrays_without_a_device(data):
    loader, vocab = load_data_ptb(512, 2, 3, root=data_path("ptb"), device=None)
    assert vocab == data.vocab
    assert next(iter(loader)).masks.shape == (512, 4 * (1 + 3))


def test_without_subsampling_every_word_is_a_centre(tmp_path):
    (tmp_path / "ptb.train.txt").write_text("a b c d\n" * 10)
    loader, _ = load_data_ptb(512, 1, 1, root=tmp_path, subsample=None, device=None)
    assert np.bincount(next(iter(loader)).centers[:, 0]).tolist() == [0, 10, 10, 10, 10]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a small archive in place of the real one, with an empty cache."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("ptb/ptb.train.txt", " a b \n\n c \n")
        members.writestr("../stray.txt", "never unpacked")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(self.server.status)
            self.send_header("Content-Length", str(len(archive.getvalue())))
            self.end_headers()
            self.wfile.write(self.server.body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.status, served.body = 0, 200, archive.getvalue()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(ptb, "URL", f"http://127.0.0.1:{served.server_port}/ptb.zip")
        monkeypatch.setattr(ptb, "SHA1", hashlib.sha1(served.body).hexdigest())
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def files_in(folder):
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def test_it_is_downloaded_once_and_quietly(server, tmp_path, capfd):
    assert read_ptb() == read_ptb() == [["a", "b"], ["c"]]
    assert server.requests == 1
    assert files_in(tmp_path) == ["subword/ptb/ptb.train.txt"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda server: setattr(server, "status", 404), "can't download"),
        (lambda server: setattr(server, "body", server.body[:50]), "can't download|SHA-1"),
        (lambda server: setattr(server, "body", server.body[::-1]), "wrong SHA-1"),
        (lambda server: (server.shutdown(), server.server_close()), "can't download"),
    ],
    ids=["absent", "cut-short", "changed", "unreachable"],
)
def test_a_failed_download_says_where_to_put_the_file(server, tmp_path, fault, message):
    fault(server)
    with pytest.raises(FileError, match=message) as caught:
        read_ptb()
    folder = tmp_path / "subword" / "ptb"
    assert f"put ptb.train.txt in {folder}," in str(caught.value)
    assert "\n" not in str(caught.value) and not files_in(tmp_path)
    (folder / "ptb.train.txt").write_text("by hand\n")
    assert read_ptb() == [["by", "hand"]]


def test_a_root_without_the_file_is_an_error_and_no_download(server, tmp_path):
    with pytest.raises(MissingFileError, match=r"no ptb\.train\.txt in"):
        read_ptb(tmp_path)
    assert server.requests == 0


def test_a_bad_setting_is_found_before_the_download(server):
    with pytest.raises(SettingError, match="max_window_size"):
        load_data_ptb(512, 0, 5)
    assert server.requests == 0
