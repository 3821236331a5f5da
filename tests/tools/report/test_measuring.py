import math

import pytest

from subword import BPE, ByteBPE, CharNGram, SubwordError, WordPiece
from subword.corpus.reader import Corpus
from subword.tools import stats
from subword.tools.report import measuring
from subword.tools.report.measuring import CutWord, Difference
from tests.support.made_up_text import made_up_lines, write_lines

# The ids: [PAD] [UNK] a b c _ ab ab_ cc. The lines below are cut into
#   ab_ | ab_ | ab c _        5 tokens
#   ab_                       1
#   a [UNK] _ | ab c _        6
TOK = BPE.from_merges([("a", "b"), ("ab", "_"), ("c", "c")])
LINES = ["ab ab abc", "", "ab", "aé abc"]


def test_every_figure_on_a_case_worked_out_by_hand(tmp_path):
    [found] = stats(TOK, write_lines(tmp_path / "a.txt", LINES))
    assert (found.lines, found.words, found.bytes, found.tokens) == (3, 6, 18, 12)
    assert (found.tokens_per_word, found.bytes_per_token) == (2.0, 1.5)
    assert found.whole_word_rate == 3 / 6
    assert (found.unk_rate, found.unk_characters) == (1 / 12, {"é": 1})
    assert (found.never_used, found.never_used_tokens) == (2, ("b", "cc"))
    assert found.fragmented == (CutWord("abc", 2, ("ab", "c", "_")),)
    assert found.length_percentiles == {50: 5, 90: 6, 95: 6, 99: 6, 100: 6}
    # `ab_` and `_` occur 3 times, `ab` and `c` twice, `a` and [UNK] once.
    power_sum = 2 * (3 / 12) ** 2.5 + 2 * (2 / 12) ** 2.5 + 2 * (1 / 12) ** 2.5
    assert found.renyi_efficiency == pytest.approx(math.log(power_sum) / -1.5 / math.log(9))


def test_an_evenly_used_vocabulary_has_an_efficiency_of_one():
    tok = BPE.from_merges([], alphabet="abc", special_tokens=[], end_of_word=None)
    assert stats(tok, Corpus.from_texts(["a b c"]))[0].renyi_efficiency == pytest.approx(1)


def test_percentiles_count_the_special_tokens_that_a_model_adds():
    tok = WordPiece.from_tokens(["[UNK]", "[CLS]", "[SEP]", "a"])
    [found] = stats(tok, Corpus.from_texts(["a " * n for n in range(1, 101)]))
    assert found.length_percentiles == {50: 52, 90: 92, 95: 97, 99: 101, 100: 102}
    assert found.tokens == 5050


def test_wordpiece_blames_only_the_characters_that_have_no_piece():
    tok = WordPiece.from_tokens(["[UNK]", "a", "##a", "b", ","], lowercase=True)
    [found] = stats(tok, Corpus.from_texts(["Aaz, aaz b ab 字", "a" * 101]))
    assert found.unk_characters == {"z": 2, "b": 1, "字": 1}
    assert (found.unk_rate, found.whole_word_rate) == (5 / 7, 1 / 6)


def test_a_byte_level_word_has_the_space_before_it():
    [found] = stats(ByteBPE.from_merges([("Ġ", "a")]), Corpus.from_texts(["b a a"]))
    assert (found.tokens, found.whole_word_rate, found.unk_rate) == (3, 2 / 3, 0)


@pytest.mark.parametrize("buckets", [None, 50])
def test_overlapping_ngrams_have_no_whole_words(buckets):
    tok = CharNGram.train_from_counts({"cat": 1}, buckets=buckets)
    [found] = stats(tok, Corpus.from_texts(["cat dog"]))
    assert (found.tokens, found.whole_word_rate) == (len(tok.encode("cat dog")), None)


def test_compared_models_and_the_words_where_they_differ(tmp_path):
    other = BPE.from_merges([("b", "c"), ("a", "bc"), ("abc", "_"), ("a", "b")])
    corpus = write_lines(tmp_path / "a.txt", LINES)
    [found] = stats(TOK, corpus, compare=other, names=["one", "two"])
    [second] = found.compared
    assert (found.model, second.model, second.words, second.tokens) == ("one", "two", 6, 11)
    assert second.differences == (
        Difference("abc", 2, ("ab", "c", "_"), ("abc_",)),
        Difference("ab", 3, ("ab_",), ("ab", "_")),
    )


def test_a_row_for_each_file_even_an_empty_one(tmp_path):
    write_lines(tmp_path / "a.txt", ["ab"])
    write_lines(tmp_path / "b.txt", [])
    write_lines(tmp_path / "c.txt", ["c c"])
    assert [row.tokens_per_word for row in stats(TOK, tmp_path)] == [1, None, 2]


@pytest.mark.parametrize("kind", [BPE, ByteBPE, WordPiece])
@pytest.mark.parametrize("as_records", [False, True])
def test_chunks_and_threads_change_no_figure(kind, as_records, tmp_path, monkeypatch):
    lines = made_up_lines(3, letters="abcdzé")
    lines[7] = " ".join(lines)
    tok = kind.train_from_iterator(made_up_lines(4), merges=80)
    corpus = Corpus.from_texts(lines) if as_records else write_lines(tmp_path / "a.txt", lines)
    [expected] = stats(tok, corpus, threads=1)
    assert expected.tokens == sum(len(tok.encode(line)) for line in lines)
    assert expected.words == sum(len(line.split()) for line in lines)
    assert expected.bytes == sum(len(line.encode()) for line in lines)
    monkeypatch.setattr(measuring, "CHUNK_SIZE", 500)
    monkeypatch.setattr(measuring, "_WORDS_A_SLICE", 17)
    assert stats(tok, corpus, threads=3) == [expected]


def test_a_bom_and_crlf_change_no_figure(tmp_path):
    path = write_lines(tmp_path / "a.txt", LINES)
    clean = stats(TOK, path)
    path.write_bytes("\r\n".join(LINES).encode("utf-8-sig"))
    assert stats(TOK, path) == clean


def test_bad_input_is_named():
    with pytest.raises(SubwordError, match="no words"):
        stats(TOK, Corpus.from_texts(["", " "]))
    with pytest.raises(SubwordError, match="one name for each"):
        stats(TOK, Corpus.from_texts(["a"]), names=[])
    with pytest.raises(TypeError, match=r"subword\.load"):
        stats(TOK, Corpus.from_texts(["a"]), compare="gpt2")


def test_many_files_cost_one_pass_over_the_vocabulary(tmp_path, monkeypatch):
    passes, reserved_ids = [], type(TOK).reserved_ids.fget
    counted = property(lambda tok: passes.append(tok) or reserved_ids(tok))
    monkeypatch.setattr(type(TOK), "reserved_ids", counted)
    for name, lines in [("a", ["ab"]), ("b", ["ab"] * 20), ("c", LINES)]:
        write_lines(tmp_path / name, lines)
    short, long, other = stats(TOK, tmp_path, top=3)
    assert (short.never_used, short.never_used_tokens) == (6, ("a", "b", "c"))
    assert (long.never_used, long.never_used_tokens) == (6, ("a", "b", "c"))
    assert (other.never_used_tokens, len(passes)) == (("b", "cc"), 1)
