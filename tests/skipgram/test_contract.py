"""What every way of making batches must do, on every device."""

import random
from collections import Counter
from functools import partial

import numpy as np
import pytest
import torch

from subword import BPE, ByteBPE, CharNGram, WordPiece
from subword.errors import InputError
from subword.torch.batches import sampler
from tests.reference import skipgram as plain
from tests.support.skipgram_samples import (
    as_lists,
    assert_alike,
    assert_drawn_from,
    data_of,
    examples_of,
    numbered_lines,
    zipf_lines,
)

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
PATHS = [
    pytest.param((None, None, False), id="numpy"),
    pytest.param(("cpu", None, False), id="cpu-compiled"),
    pytest.param(("cpu", "torch", True), id="cpu-torch-resident"),
    pytest.param(("cpu", "torch", False), id="cpu-torch-streamed"),
    pytest.param(("cuda", "compiled", False), id="cuda-compiled", marks=needs_cuda),
    pytest.param(("cuda", None, True), id="cuda-resident", marks=needs_cuda),
    pytest.param(("cuda", None, False), id="cuda-streamed", marks=needs_cuda),
]


@pytest.fixture(params=PATHS)
def batches(request, monkeypatch):
    """`SkipGramData.batches` on one of the paths."""
    device, backend, is_resident = request.param
    monkeypatch.setattr(sampler, "fits", lambda size, device: is_resident)
    monkeypatch.setattr(sampler, "UPLOAD_WORDS", 500)

    def make(data, batch_size, **options):
        return data.batches(batch_size, device=device, backend=backend, **options)

    make.device = device
    return make


def test_a_batch_is_six_contiguous_int64_arrays_on_the_device(batches):
    for batch in batches(data_of(zipf_lines(20)), 3):
        for part in (*batch, batch.subword_ids, batch.subword_offsets):
            if batches.device is None:
                assert part.dtype == np.int64 and part.flags.c_contiguous and part.flags.writeable
            else:
                assert part.dtype == torch.int64 and part.is_contiguous()
                assert part.device.type == batches.device


@pytest.mark.parametrize("negatives", [0, 3])
def test_rows_are_padded_as_the_plain_twin_pads_them(batches, negatives):
    for batch in batches(data_of(zipf_lines(60), negatives=negatives), 7):
        triples = examples_of([batch])
        assert as_lists(batch)[:4] == list(plain.batchify(triples))
        for center, contexts, noise in triples:
            assert len(noise) == negatives * len(contexts)
            assert not set(noise) & set(contexts)
            assert contexts and 0 not in (center, *contexts, *noise)


@pytest.mark.parametrize("shuffle_buffer", [10**6, 100, 7])
def test_each_word_is_a_centre_once_with_its_neighbours_in_its_line(batches, shuffle_buffer):
    lengths = [5, 1, 2, 1, 1, 300, 9, 3]
    data = data_of(numbered_lines(lengths), window=4, shuffle_buffer=shuffle_buffer)
    line_of = [None, *np.repeat(np.arange(len(lengths)), lengths).tolist(), None]
    triples = examples_of(batches(data, 16))
    centers = [center for center, _, _ in triples]
    assert centers != sorted(centers) == [id for id in range(1, 323) if lengths[line_of[id]] > 1]
    for center, contexts, _ in triples:
        radius = max(abs(id - center) for id in contexts)
        near = range(max(1, center - radius), min(323, center + radius + 1))
        assert radius <= 4
        assert contexts == [id for id in near if id != center and line_of[id] == line_of[center]]


def test_radii_are_uniform(batches):
    triples = examples_of(batches(data_of(numbered_lines([3000]), negatives=0), 512))
    radii = [contexts[-1] - center for center, contexts, _ in triples if center < 2990]
    assert_drawn_from(radii, dict.fromkeys(range(1, 6), 1))


@pytest.mark.parametrize("exponent", [0.75, 3.0])
def test_noise_follows_the_counts_of_the_words_outside_the_contexts(batches, exponent):
    lines = ["a b c"] * 300 + ["a a"] * 100 + ["d"] * 200 + ["e"] * 100
    data = data_of(lines, window=1, negatives=20, noise_exponent=exponent)
    weights = {data.vocab[w]: n**exponent for w, n in Counter(" ".join(lines).split()).items()}
    triples = examples_of(batches(data, 512))
    for words in ("b", "ac", "a"):
        excluded = data.vocab[list(words)]
        draws = [id for _, contexts, noise in triples if contexts == excluded for id in noise]
        assert_drawn_from(draws, {id: w for id, w in weights.items() if id not in excluded})


def test_noise_is_found_when_a_context_holds_nearly_all_the_weight(batches):
    data = data_of(["a a"] * 500 + ["b"], noise_exponent=10, window=1)
    assert {id for _, _, noise in examples_of(batches(data, 512)) for id in noise} == {2}


@pytest.mark.parametrize("shuffle_buffer", [10**6, 1500])
def test_an_epoch_is_distributed_like_the_plain_twin(batches, shuffle_buffer):
    lines = zipf_lines(1500)
    data = data_of(lines, subsample=0.01, negatives=1, shuffle_buffer=shuffle_buffer)
    sentences = [line.split() for line in lines]
    words, counts = plain.vocabulary(sentences, 1)
    assert list(data.vocab) == words
    corpus = plain.to_ids(sentences, words)
    theirs = plain.examples(corpus, counts, random.Random(1), threshold=0.01, negatives=1)
    ours = examples_of(batches(data, 512))
    assert len(ours) == pytest.approx(len(theirs), rel=0.03)
    for feature in (lambda t: t[0], lambda t: len(t[1]), lambda t: t[1][0], lambda t: t[2][0]):
        assert_alike(map(feature, ours), map(feature, theirs))


def test_every_batch_mixes_the_whole_corpus(batches):
    data = data_of(numbered_lines([4] * 500), negatives=0)
    first = next(batches(data, 400)).centers.reshape(-1).tolist()
    assert_drawn_from([(id - 1) // 200 for id in first], dict.fromkeys(range(10), 1))


def test_an_epoch_repeats_and_no_two_are_alike(batches):
    make = partial(data_of, zipf_lines(60), subsample=0.02)
    epoch = examples_of(batches(make(), 64))
    assert examples_of(batches(make(), 64)) == epoch
    for other in (batches(make(), 64, epoch=1), batches(make(seed=1), 64)):
        other = examples_of(other)
        assert Counter(t[0] for t in other) != Counter(t[0] for t in epoch)
        assert not [triple for triple in other if triple in epoch]


@pytest.mark.parametrize("shuffle_buffer", [10**6, 200])
def test_all_paths_and_batch_sizes_give_the_same_examples(batches, shuffle_buffer):
    data = data_of(zipf_lines(150), subsample=0.02, shuffle_buffer=shuffle_buffer)
    assert list(map(as_lists, batches(data, 50))) == list(map(as_lists, data.batches(50)))
    assert examples_of(batches(data, 10**9)) == examples_of(data.batches(13))


@pytest.mark.parametrize("shuffle_buffer", [10**6, 90])
def test_only_the_last_batch_is_short_and_len_is_exact(batches, shuffle_buffer):
    data = data_of(zipf_lines(100), subsample=0.02, shuffle_buffer=shuffle_buffer)
    for batch_size in (32, 200):
        epoch = batches(data, batch_size, epoch=3)
        sizes = [len(batch.centers) for batch in epoch]
        assert len(epoch) == len(sizes)
        assert set(sizes[:-1]) == {batch_size} and 0 < sizes[-1] <= batch_size


@pytest.mark.parametrize(("words", "dropped"), [(120, 0), (122, 2), (123, 0), (130, 0), (2, 2)])
@pytest.mark.parametrize("shuffle_buffer", [10**6, 25])
def test_ranks_get_disjoint_shards_of_equal_length(batches, words, dropped, shuffle_buffer):
    data = data_of(numbered_lines([words]), shuffle_buffer=shuffle_buffer)
    shards = [list(batches(data, 10, rank=rank, world_size=3)) for rank in range(3)]
    assert {len(shard) for shard in shards} == {len(batches(data, 10, world_size=3))}
    whole = examples_of(data.batches(10))[: words - dropped]
    assert [examples_of(shard) for shard in shards] == [whole[rank::3] for rank in range(3)]


@pytest.mark.parametrize("start", [1, 7, 1000])
def test_start_skips_batches(batches, start):
    data = data_of(zipf_lines(60), shuffle_buffer=70)
    whole = list(map(as_lists, data.batches(16, rank=1, world_size=2)))
    rest = batches(data, 16, rank=1, world_size=2, start=start)
    assert list(map(as_lists, rest)) == whole[start:]
    assert len(rest) == len(whole[start:])


@pytest.mark.parametrize(
    "train",
    [
        partial(CharNGram.train_from_iterator, buckets=1000),
        partial(BPE.train_from_iterator, merges=10),
        partial(ByteBPE.train_from_iterator, merges=10),
        partial(WordPiece.train_from_iterator, vocab_size=140),
        lambda lines: None,
    ],
    ids=["hashed", "bpe", "byte-bpe", "wordpiece", "default"],
)
def test_a_centre_has_the_subwords_of_its_word(batches, train):
    # WordPiece deletes the zero-width space, which leaves that word with no subwords at all.
    lines = [*zipf_lines(40), "né \u200b 한글"]
    data = data_of(lines, tokenizer=train(lines[:30]))
    tokenizer = data.tokenizer
    for batch in batches(data, 37):
        lists = [tokenizer.encode(word) for (word,) in data.vocab.to_tokens(batch.centers)]
        assert batch.subword_ids.tolist() == [id for ids in lists for id in ids]
        assert batch.subword_offsets.tolist() == np.cumsum([0, *map(len, lists[:-1])]).tolist()


@pytest.mark.filterwarnings("ignore:subsampling throws away")
def test_an_epoch_that_keeps_nothing_is_empty(batches):
    epoch = batches(data_of(zipf_lines(20), subsample=1e-12), 8)
    assert (len(epoch), list(epoch)) == (0, [])


def test_contexts_that_cover_the_vocabulary_only_after_subsampling_are_an_error(batches):
    data = data_of(["a c c c c b c c c c a"] * 200, window=2, subsample=0.1)
    with pytest.raises(InputError, match="cover the whole vocabulary"):
        list(batches(data, 64))
