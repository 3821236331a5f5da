import copy
import json
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from subword import BPE, CharNGram, SubwordWarning
from subword.corpus.reader import Corpus
from subword.errors import InputError, MissingFileError, SettingError
from subword.skipgram import SkipGramData, spool
from tests.support.skipgram_samples import (
    as_lists,
    data_of,
    examples_of,
    numbered_lines,
    zipf_lines,
)

LINES = zipf_lines(100)


def epoch_of(data):
    return list(map(as_lists, data.batches(64)))


def test_the_vocabulary_goes_by_count_then_first_appearance():
    data = data_of(["c b <unk> a", "a b <unk> d", "<unk> c a"], min_count=2, window=1)
    assert list(data.vocab) == ["<unk>", "a", "c", "b"]
    assert data.vocab["d"] == data.vocab.unk == 0


def test_windows_close_over_unknown_words():
    data = data_of(["a rare b", "b <unk> a", "c", "c"], min_count=2, window=1)
    pairs = sorted((center, contexts) for center, contexts, _ in examples_of(data.batches(9)))
    assert pairs == [(1, [2]), (1, [2]), (2, [1]), (2, [1])]


def test_the_default_tokenizer_knows_only_the_kept_words():
    tokenizer = data_of(["fig yam kiwi", "fig yam"], min_count=2, window=1).tokenizer
    assert isinstance(tokenizer, CharNGram)
    assert "<fig>" in tokenizer.vocab
    assert "<kiwi>" not in tokenizer.vocab and "<<unk>>" not in tokenizer.vocab


def test_words_added_later_do_not_reach_the_data():
    tokenizer = BPE.train_from_iterator(LINES, merges=3, unused=2)
    data, before = data_of(LINES, tokenizer=tokenizer), tokenizer.encode("wxxxx4")
    tokenizer.add_words(["wxxxx4"])
    data.tokenizer.add_words(["wxxxx4"])
    assert data.tokenizer.encode("wxxxx4") == before != tokenizer.encode("wxxxx4")


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("bom.txt", ("\ufeff" + "\r\n\r\n".join(LINES)).encode(), {}),
        ("tabs.txt", "\n".join(LINES).replace(" ", " \t").encode(), {}),
        ("wide.txt", "\n".join(LINES).encode("utf-16"), {"encoding": "utf-16"}),
        ("a.jsonl", "\n".join(json.dumps({"t": line}) for line in LINES).encode(), {"field": "t"}),
    ],
    ids=["bom-crlf-blank", "tabs", "utf-16", "jsonl"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, name, content, options):
    (tmp_path / name).write_bytes(content)
    data = SkipGramData(tmp_path / name, min_count=1, subsample=None, **options)
    assert epoch_of(data) == epoch_of(data_of(LINES))


def test_a_file_in_another_encoding_is_named_with_its_line(tmp_path):
    (tmp_path / "old.txt").write_bytes(b"a b\n" * 6 + "café\n".encode("latin-1"))
    with pytest.raises(InputError, match=r"old\.txt.*line 7"):
        SkipGramData(tmp_path / "old.txt")


def test_texts_that_can_be_read_only_once_and_any_number_of_threads():
    assert epoch_of(data_of(iter(LINES), threads=3)) == epoch_of(data_of(LINES, threads=1))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda data: pickle.loads(pickle.dumps(data))])
@pytest.mark.parametrize("in_memory", [10**6, 16])
def test_a_copy_gives_the_same_batches(monkeypatch, clone, in_memory):
    monkeypatch.setattr(spool, "MAX_IN_MEMORY", in_memory)
    data = data_of(LINES)
    assert epoch_of(clone(data)) == epoch_of(data)


def test_eight_threads_get_the_same_batches():
    data = data_of(LINES)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(epoch_of, [data] * 8)) == [epoch_of(data)] * 8


def test_changing_a_batch_changes_no_other():
    data = data_of(LINES)
    expected = epoch_of(data)
    for batch, lists in zip(data.batches(64), expected, strict=True):
        assert as_lists(batch) == lists
        for part in (*batch, batch.subword_ids):
            part[:] = -1


def test_an_epoch_holds_a_block_at_a_time_even_of_one_line():
    def peak(repeats):
        data = data_of([" ".join(LINES * repeats)], shuffle_buffer=5000, negatives=1)
        tracemalloc.start()
        centers = sum(len(batch.centers) for batch in data.batches(512))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert centers == repeats * len(" ".join(LINES).split())
        return most

    assert peak(400) < 1.5 * peak(40)


def test_a_block_is_made_of_spans_from_all_over_the_corpus():
    lines = [f"a{i // 1000} b{i // 1000} " * 8 for i in range(20_000)]
    data = data_of(lines, shuffle_buffer=40_000, negatives=0)
    words = data.vocab.to_tokens(next(data.batches(2000)).centers[:, 0])
    parts = sorted({int(word[1:]) for word in words})
    assert len(parts) > 5 and parts[-1] - parts[0] > 10


@pytest.mark.parametrize(
    ("lines", "min_count", "message"),
    [
        ([], 1, "has no words"),
        (["", " \t"], 1, "has no words"),
        (["a b c"], 2, "no word .* is seen 2 times.*lower min_count"),
        (["a a a a b"], 2, "only one word"),
        (["a", "b", "c"], 1, "no word has a context"),
        (["a b a b a b"] * 20, 1, "cover the whole vocabulary"),
        (["a b c d e " * 20], 1, "cover the whole vocabulary"),
    ],
)
def test_a_corpus_that_gives_no_examples_is_refused_at_once(lines, min_count, message):
    with pytest.raises(InputError, match=message):
        data_of(lines, min_count=min_count, subsample=1e-4)


def test_a_tiny_vocabulary_that_no_window_covers_is_fine():
    assert sorted(examples_of(data_of(["a b"], negatives=2).batches(4))) == [
        (1, [2], [1, 1]),
        (2, [1], [2, 2]),
    ]


@pytest.mark.parametrize("lines", [zipf_lines(133, words=30), numbered_lines([10] * 100)])
def test_subsampling_most_of_a_small_corpus_away_is_announced(lines):
    with pytest.warns(SubwordWarning, match=r"throws away \d\d% .* `subsample`") as caught:
        data_of(lines, subsample=1e-4)
    assert caught[0].filename.endswith("skipgram_samples.py")


@pytest.mark.parametrize(
    "setting",
    [
        {"window": 0},
        {"window": 10**6},
        {"negatives": -1},
        {"subsample": 0},
        {"noise_exponent": float("inf")},
        {"seed": -1},
        {"shuffle_buffer": 0},
        {"min_count": -1},
    ],
)
def test_a_bad_setting_is_named_before_the_corpus_is_read(setting):
    texts = iter(LINES)
    with pytest.raises(SettingError, match=next(iter(setting))):
        SkipGramData(Corpus.from_texts(texts), **setting)
    assert next(texts) == LINES[0]


@pytest.mark.parametrize(
    "setting", [{"batch_size": 0}, {"epoch": -1}, {"rank": 1}, {"start": -1}, {"backend": "jax"}]
)
def test_a_bad_request_is_refused_before_the_first_batch(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        data_of(LINES).batches(**{"batch_size": 4, **setting})


@pytest.mark.parametrize("setting", [{"tokenizer": "tok.json"}, {"window": 2.5}, {"seed": None}])
def test_a_wrong_type_is_a_type_error(setting):
    with pytest.raises(TypeError, match=next(iter(setting))):
        data_of(LINES, **setting)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(MissingFileError, match=r"absent\.txt"):
        SkipGramData(tmp_path / "absent.txt")


def test_arrays_need_no_pytorch_and_tensors_say_how_to_get_it():
    program = """
import sys
sys.modules["torch"] = None
from subword import SubwordError
from subword.corpus.reader import Corpus
from subword.skipgram import SkipGramData, SkipGramLoader, load_data_ptb
data = SkipGramData(Corpus.from_texts(["a b c"]), min_count=1, subsample=None)
print(len(list(SkipGramLoader(data, 2, device=None))))
for call in (lambda: data.batches(2, device="cpu"), lambda: load_data_ptb(2, 2, 2, root=".")):
    try:
        call()
    except SubwordError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    advice = "device='cpu' needs torch, from the [torch] extra: run `pip install torch`"
    assert done.stdout.splitlines() == ["2", advice, advice], done.stderr
