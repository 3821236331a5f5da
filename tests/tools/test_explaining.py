import pytest

from subword import BPE, ByteBPE, CharNGram, SubwordError, WordPiece
from subword.tools import explain
from subword.tools.explaining import Step
from tests.support import published
from tests.support.made_up_text import made_up_lines


def actions(tok, text, **options):
    return [[(s.action, s.token) for s in word.steps] for word in explain(tok, text, **options)]


def test_merges_come_in_the_order_that_the_encoder_makes_them():
    [word] = explain(BPE.from_merges([("x", "y"), ("b", "c"), ("a", "b"), ("a", "bc")]), " abcZ")
    assert (word.word, word.tokens) == ("abcZ", ("abc", "[UNK]", "_"))
    assert word.steps == (
        Step("start", "", ("a", "b", "c", "[UNK]", "_")),
        Step("merge", "bc", ("a", "bc", "[UNK]", "_"), ("b", "c"), 2),
        Step("merge", "abc", ("abc", "[UNK]", "_"), ("a", "bc"), 4),
    )


def test_wordpiece_shows_where_a_word_fails():
    tok = WordPiece.from_tokens(["[UNK]", "[MASK]", "love", "##ly"], lowercase=True)
    assert actions(tok, "Lovely lovez [MASK]", allow_special=True) == [
        [("match", "love"), ("match", "##ly")],
        [("match", "love"), ("unknown", "##z")],
        [("lookup", "[MASK]")],
    ]


def test_a_longest_match_and_an_added_word():
    tok = BPE.from_merges([("b", "c"), ("a", "b")], segmentation="longest-match", unused=1)
    tok.add_words(["cab"])
    assert actions(tok, "abc cab") == [
        [("match", "ab"), ("match", "c"), ("match", "_")],
        [("lookup", "cab_")],
    ]


def test_ngrams_are_known_or_dropped():
    assert actions(CharNGram.train_from_counts({"cat": 1}, max_n=3), "cab") == [
        [("n-gram", "<ca"), ("dropped", "cab"), ("dropped", "ab>"), ("dropped", "<cab>")]
    ]


@pytest.mark.parametrize("kind", [BPE, ByteBPE, WordPiece, "gpt2", "bert-base-uncased"])
def test_the_steps_end_in_the_tokens_that_encoding_gives(kind):
    if isinstance(kind, str):
        tok = published.ours(kind)
    else:
        tok = kind.train_from_iterator(made_up_lines(0), merges=200)
    text = " ".join(made_up_lines(1, lines=30, letters="aabcdeÉ_.東😀"))
    words = explain(tok, text)
    assert [token for word in words for token in word.steps[-1].pieces] == tok.tokenize(text)


def test_a_word_too_long_to_show_is_refused():
    with pytest.raises(SubwordError, match="too long to explain"):
        explain(BPE.from_merges([("a", "a")]), "a" * 1001)
