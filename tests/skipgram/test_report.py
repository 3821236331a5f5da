import random

import pytest

from subword import textbook
from subword.corpus.reader import Corpus
from subword.errors import InputError, SettingError
from subword.skipgram import subsampling_report
from tests.reference import skipgram as plain
from tests.support.skipgram_samples import assert_alike, zipf_lines

TEXT = Corpus.from_texts(["a b a rare", "", "odd", "b a"])


def test_a_case_worked_out_by_hand():
    report = subsampling_report(TEXT, min_count=2, subsample=None)
    assert report.lengths_before == {1: 1, 2: 1, 4: 1}
    assert report.lengths_after == {0: 1, 2: 1, 3: 1}
    assert (report.words_before, report.words_known, report.words_after) == (7, 5, 5)
    assert [report.counts(word) for word in ("a", "rare", "absent")] == [(3, 3), (1, 0), (0, 0)]
    assert report.histogram() == [
        (0, 0, 0, 1),
        (1, 1, 1, 0),
        (2, 2, 1, 1),
        (3, 3, 0, 1),
        (4, 4, 1, 0),
    ]


def test_lengths_are_distributed_like_the_plain_twin():
    lines = zipf_lines(3000)
    sentences = [line.split() for line in lines]
    words, counts = plain.vocabulary(sentences, 100)
    theirs = textbook.subsample(plain.to_ids(sentences, words), counts, 0.01, random.Random(0))
    report = subsampling_report(Corpus.from_texts(lines), min_count=100, subsample=0.01)
    assert_alike(report.lengths_after, map(len, theirs))
    kept = {id: report.counts(word)[1] for id, word in enumerate(words)}
    assert_alike(kept, (id for line in theirs for id in line))


def test_a_line_longer_than_a_chunk_is_one_sentence(tmp_path):
    (tmp_path / "long.txt").write_text("fig yam " * 300_000 + "\nfig")
    report = subsampling_report(tmp_path / "long.txt", subsample=None)
    assert report.lengths_before == report.lengths_after == {1: 1, 600_000: 1}
    assert report.histogram()[-1] == (600_000, 699_999, 1, 1)


def test_the_plot_has_both_histograms(tmp_path):
    report = subsampling_report(TEXT, min_count=2, subsample=None)
    (axes,) = report.plot(tmp_path / "lengths.png").axes
    heights = [[bar.get_height() for bar in bars] for bars in axes.containers]
    assert heights == [[0, 1, 1, 0, 1], [1, 0, 1, 1, 0]]
    assert (tmp_path / "lengths.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(SettingError, match=r"\.png, \.svg or \.pdf"):
        report.plot(tmp_path / "lengths.txt")


def test_an_empty_corpus_and_a_bad_setting_are_errors():
    with pytest.raises(InputError, match="no words"):
        subsampling_report(Corpus.from_texts([" "]))
    with pytest.raises(SettingError, match="subsample"):
        subsampling_report(TEXT, subsample=-1)
