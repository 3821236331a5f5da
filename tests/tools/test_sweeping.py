import pytest

from subword import BPE, SubwordError, SubwordWarning
from subword.corpus.reader import Corpus
from subword.tools import sweep
from subword.tools.sweeping import KINDS
from tests.support.made_up_text import made_up_lines, write_lines

LINES = made_up_lines(0, lines=1000, distinct=500)
TRAINING, HELD_OUT = LINES[:900], [*LINES[900:], "unseen z"]


def texts(lines):
    return Corpus.from_texts(lines)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("bpe", {}),
        ("bpe", {"segmentation": "longest-match", "byte_fallback": True}),
        ("byte-bpe", {}),
        ("wordpiece", {"unused": 0}),
    ],
)
def test_each_row_is_what_training_at_that_size_gives(kind, options):
    result = sweep(texts(TRAINING), kind=kind, vocab_size=550, held_out=texts(HELD_OUT), **options)
    assert len(result.rows) == 8
    for row in result.rows:
        tok = KINDS[kind].train_from_iterator(TRAINING, vocab_size=row.vocab_size, **options)
        assert row.tokens == len(tok.encode_batch(HELD_OUT).values)


def test_the_figures_by_hand():
    # The merges are `ab` and `ab_`, so the held-out text takes 5, 4 and then 3 tokens.
    result = sweep(texts(["ab ab"]), sizes=[7, 5, 6], held_out=texts(["ab a"]))
    assert [(r.vocab_size, r.tokens, r.tokens_per_word) for r in result.rows] == [
        (5, 5, 2.5),
        (6, 4, 2.0),
        (7, 3, 1.5),
    ]
    assert [r.bytes_per_token for r in result.rows] == [4 / 5, 4 / 4, 4 / 3]
    assert [r.saving for r in result.rows] == [pytest.approx(200), pytest.approx(250), None]
    assert result.flattens_at is None


def test_the_returns_flatten_after_the_last_step_that_pays():
    # The merges are `cd`, `cd_`, `ab`, `ab_`, `ef` and `ef_`; only the middle two help.
    corpus = texts(["cd cd cd cd ab ab ab ef ef"])
    assert sweep(corpus, sizes=range(9, 16), held_out=texts(["ab"])).flattens_at == 13


@pytest.mark.parametrize("layout", ["lines", "one line", "records"])
def test_the_last_tenth_is_held_out_and_never_trained_on(layout, tmp_path):
    lines = ["aaa bbb"] * 90 + ["xyz xyz"] * 9
    corpus = {
        "lines": write_lines(tmp_path / "a.txt", lines),
        "one line": write_lines(tmp_path / "b.txt", [" ".join(lines)]),
        "records": texts(iter(lines)),
    }[layout]
    result = sweep(corpus)
    assert "x" not in result.tokenizer.vocab
    assert 20 <= result.words <= 22
    assert isinstance(result.tokenizer, BPE)


def test_a_size_that_the_corpus_cannot_reach_is_a_warning():
    with pytest.warns(SubwordWarning, match="ran out"):
        result = sweep(texts(["ab ab"]), sizes=[6, 100, 200], held_out=texts(["ab"]))
    assert [row.vocab_size for row in result.rows] == [6, 7]


def test_the_plot_has_the_curve(tmp_path):
    pytest.importorskip("matplotlib")
    result = sweep(texts(LINES), sizes=[100, 200])
    [curve] = result.plot(tmp_path / "sizes.svg").axes[0].lines
    assert list(curve.get_ydata()) == [row.tokens_per_word for row in result.rows]
    assert b"<svg" in (tmp_path / "sizes.svg").read_bytes()


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([" "], {}, "corpus has no words"),
        (["word"], {}, "too small to set a tenth aside"),
        (LINES, {"held_out": texts([""])}, "held-out text has no words"),
        (LINES, {"sizes": [3, 100]}, "at least 13"),
        (LINES, {"sizes": []}, "give either"),
        (LINES, {"sizes": [50], "vocab_size": 60}, "give either"),
        (LINES, {"kind": "ngram"}, "kind must be"),
    ],
)
def test_bad_input_is_named(lines, options, message):
    with pytest.raises(SubwordError, match=message):
        sweep(texts(lines), **options)
