"""Objects show what they hold, in a few lines, and a notebook shows a user's text as text."""

import html
import re

import numpy as np
import pytest

from subword import BPE, ByteBPE, Ragged, Vocab, WordPiece, tools
from subword.corpus import Corpus
from subword.skipgram import RandomGenerator, SkipGramData, SkipGramLoader
from tests.support.made_up_text import made_up_lines

TALL = {"fast": 4, "faster": 3, "tall": 5, "taller": 4}
MARKUP = "<script>alert('&')</script>"


def test_small_objects_show_their_contents():
    tok = BPE.train_from_counts(TALL, merges=10)
    assert repr(tok) == "BPE(20 ids: ['[PAD]', '[UNK]', 'a', ..., 'er_', 'tall_', 'fast_'])"
    assert repr(Ragged.from_lists([[7, 8], []])) == "Ragged(2 rows, 2 values: [[7, 8], []])"
    assert repr(Vocab(["a", None, "b" * 99])) == f"Vocab(2 tokens: ['a', None, '{'b' * 24}…'])"
    assert repr(RandomGenerator([2, 3, 4], k=5)) == "RandomGenerator([2, 3, 4], k=5)"
    assert repr(Corpus.from_texts(["a"])) == "Corpus(the text given)"
    inputs = WordPiece.train_from_counts(TALL)(["fast tall", "taller"])
    assert repr(inputs) == repr(dict(inputs))


def test_large_objects_print_a_few_lines():
    data = SkipGramData(Corpus.from_texts(made_up_lines(0)), min_count=1, subsample=None)
    loader = SkipGramLoader(data, 512, device=None)
    batch = next(iter(loader))
    assert "batches of 512" in repr(loader) and "epoch 0, batch 1" in repr(loader)
    assert re.search(rf"centers +\(512, 1\) +{batch.centers[0, 0]}, ", repr(batch))
    rows = Ragged.from_lengths(np.arange(10**6), [1000] * 1000)
    assert repr(rows).endswith("999998, 999999]])")
    inputs = WordPiece.train_from_counts(TALL)(["fast tall"] * 512)
    for each in (data, loader, batch, data.batches(5), data.vocab, data.tokenizer, rows, inputs):
        assert len(repr(each)) < 600 and " object at " not in repr(each)


def test_a_report_names_a_model_without_its_tokens():
    [report] = tools.stats(BPE.train_from_counts(TALL, merges=10), Corpus.from_texts(["tall"]))
    assert report.model == "BPE(20 ids)"


def pieces_of(page):
    assert set(re.findall(r"</?(\w+)", page)) <= {"pre", "span", "br"}
    return [html.unescape(text) for text in re.findall(r"<span[^>]*>([^<]*)</span>", page)]


def test_shown_tokens_are_coloured_and_escaped():
    tok = ByteBPE.train_from_counts(TALL, special_tokens=[MARKUP])
    shown = tok.show(f"tall{MARKUP}&lt;", allow_special=True)
    assert shown == pieces_of(shown._repr_html_()) == ["tall", MARKUP, "&", "l", "t", ";"]
    colours = re.findall(r"background:(#\w+)", shown._repr_html_())
    assert len(colours) == 6 and colours[0] != colours[1]


@pytest.mark.parametrize("make", [Vocab, WordPiece.from_tokens])
def test_a_vocabulary_is_escaped_too(make):
    assert pieces_of(make(["[UNK]", MARKUP, "a\u202e"])._repr_html_()) == [
        "[UNK]",
        MARKUP,
        r"a\u202e",
    ]
