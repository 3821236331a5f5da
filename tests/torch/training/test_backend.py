"""The tensor backend of train_vectors. test_fused.py holds the Triton kernel to its step."""

from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest

from subword import BPE, train_vectors
from subword.corpus.reader import Corpus
from subword.errors import DeviceError, SettingError, TrainingError
from subword.skipgram.indexing import index_corpus
from subword.skipgram.sampling import AliasTable
from subword.text.splitting import Splitting
from tests.reference.tile_step import random_problem, tile_step
from tests.support.devices import DEVICES, needs_cuda, torch
from tests.support.topic_corpus import QUICK, separation, write_corpus
from tests.support.vector_samples import assert_close

on_each_device = pytest.mark.parametrize("device", DEVICES)
TENSORS = QUICK | {"backend": "torch"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("tensors") / "topics.txt")


@on_each_device
@pytest.mark.parametrize("window", [1, 5, 9])
@pytest.mark.parametrize("cbow", [False, True])
def test_a_step_is_the_sum_of_its_predictions(cbow, window, device):
    from subword.torch.training.step import plain_step

    model, tiles = random_problem(cbow=cbow, window=window, tokens=50, device=device, seed=window)
    inputs, outputs, loss = tile_step(model, tiles, 0.05)
    assert plain_step(model, tiles, 0.05).item() == pytest.approx(loss, rel=1e-4)
    assert_close(model.inputs.cpu(), inputs, 1e-4)
    assert_close(model.outputs.cpu(), outputs, 1e-4)


def draw(device, ids, offsets, *, keep, noise, window):
    from subword.torch.training.tiles import TileSampler

    table = AliasTable.from_probabilities(noise)
    arrays = (keep, table.accept, table.alias, np.int32(ids), offsets)
    keep, accept, alias, ids, offsets = (torch.tensor(array, device=device) for array in arrays)
    sampler = TileSampler(keep, accept, alias, window, 32)
    return sampler.draw(ids, offsets, torch.Generator(device).manual_seed(0), 2)


def contexts_by_centre(tiles):
    for words, firsts, stops in zip(
        tiles.words.tolist(), tiles.first.tolist(), tiles.stop.tolist(), strict=True
    ):
        for own, (first, stop) in enumerate(zip(firsts, stops, strict=True), tiles.window):
            if stop - first > 1:
                yield words[own], words[first:stop]


@on_each_device
def test_windows_lie_over_the_kept_words_of_one_sentence(device):
    # A word is its own position. The odd ones are dropped, and 3000 is alone in its sentence.
    ids, offsets = np.arange(6000), [0, 7, 7, 3000, 3002, 6000]
    tiles = draw(device, ids, offsets, keep=1.0 - ids % 2, noise=np.ones(6000), window=3)
    found, radii = list(contexts_by_centre(tiles)), Counter()
    centres = [centre for centre, _ in found]
    assert sorted(centres) == [word for word in range(0, 6000, 2) if word != 3000] != centres
    for centre, window in found:
        sentence = np.searchsorted(offsets, centre, side="right")
        reach = max(centre - window[0], window[-1] - centre)
        near = range(centre - reach, centre + reach + 1, 2)
        assert window == [
            word for word in near if offsets[sentence - 1] <= word < offsets[sentence]
        ]
        radii[reach // 2] += 1
    assert radii == pytest.approx({1: 1000, 2: 1000, 3: 1000}, rel=0.1)


@on_each_device
def test_subsampling_and_noise_follow_their_tables(device):
    ids = np.arange(60_000) % 3
    tiles = draw(device, ids, [0, len(ids)], keep=[0.1, 0.5, 1.0], noise=[2, 3, 4], window=5)
    kept = Counter(centre for centre, _ in contexts_by_centre(tiles))
    assert kept == pytest.approx({0: 2000, 1: 10_000, 2: 20_000}, rel=0.07)
    assert_close(
        tiles.noise.flatten().bincount().cpu() / tiles.noise.numel(), [2 / 9, 3 / 9, 4 / 9], 0.01
    )


@on_each_device
def test_a_part_with_no_kept_word_has_no_contexts(device):
    tiles = draw(device, [0, 1], [0, 2], keep=[0.0, 0.0], noise=[1, 1], window=5)
    assert not list(contexts_by_centre(tiles))


def test_the_parts_hold_every_word_once_and_join_no_sentences(monkeypatch):
    from subword.torch.training import backend

    monkeypatch.setattr(backend, "PIECE_WORDS", 5)
    sentences = np.split(np.arange(53), [3, 5, 22, 23, 40])
    text = Corpus.from_texts(" ".join(map(str, sentence)) for sentence in sentences)
    corpus = index_corpus(text, list(map(str, range(53))), Splitting("whitespace"))
    found = []
    for part in range(3):
        ids, offsets = backend.read_part(corpus, part, 3)
        found += [run.tolist() for run in np.split(ids, offsets) if len(run)]
    cuts = sorted({3, 5, 22, 23, 40, *range(5, 53, 5)})
    assert sorted(found) == [run.tolist() for run in np.split(np.arange(53), cuts)]


@on_each_device
@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("kind", ["n-grams", "summed pieces", "whole words"])
def test_topics_are_learned(kind, model, device, corpus):
    options = {
        "n-grams": {},
        "summed pieces": {"tokenizer": BPE.train(corpus, merges=200), "combine": "sum"},
        "whole words": {"subwords": False},
    }[kind]
    vectors = train_vectors(
        corpus, model=model, device=device, **TENSORS | {"epochs": 6}, **options
    )
    assert vectors.words == train_vectors(corpus, **QUICK, **options).words
    assert separation(vectors) > 0.2


@needs_cuda
@pytest.mark.skipif(find_spec("triton") is None, reason="needs Triton")
@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_the_fused_kernel_learns_topics(model, corpus):
    vectors = train_vectors(corpus, model=model, device="cuda", backend="triton", **QUICK)
    assert separation(vectors) > 0.2


@on_each_device
def test_the_ceilings_are_what_keeps_large_steps_from_diverging(device, corpus, monkeypatch):
    from subword.torch.training import collisions

    monkeypatch.setattr(collisions, "MIN_STEPS", 60)
    options = TENSORS | {"epochs": 20, "device": device}
    assert separation(train_vectors(corpus, **options)) > 0.2
    for limit in ("_INPUT_PUSH", "_OUTPUT_PUSH", "_WORD_PUSH"):
        monkeypatch.setattr(collisions, limit, 1e12)
    with pytest.raises(TrainingError):
        train_vectors(corpus, **options)


def test_a_seed_and_a_checkpoint_reproduce_a_run(corpus, tmp_path):
    def stop(report):
        raise KeyboardInterrupt

    torch.set_num_threads(3)
    options = TENSORS | {"checkpoint": tmp_path / "checkpoint"}
    with pytest.raises(KeyboardInterrupt):
        train_vectors(corpus, on_epoch=stop, **options)
    whole, resumed = train_vectors(corpus, **TENSORS), train_vectors(corpus, **options)
    assert np.array_equal(whole[whole.words], resumed[whole.words])
    assert torch.get_num_threads() == 3


def test_the_loss_is_on_the_compiled_trainers_scale(corpus):
    ours, compiled = [], []
    train_vectors(corpus, on_epoch=ours.append, **TENSORS)
    train_vectors(corpus, on_epoch=compiled.append, **QUICK)
    assert ours[-1].loss == pytest.approx(compiled[-1].loss, rel=0.1)


@on_each_device
def test_a_learning_rate_of_50_is_named(device, corpus):
    with pytest.raises(TrainingError, match="lr=50"):
        train_vectors(corpus, lr=50, device=device, **TENSORS)


def test_running_out_of_device_memory_is_one_line(corpus, monkeypatch):
    def full(*arguments):
        raise torch.OutOfMemoryError("a page\nof advice")

    monkeypatch.setattr("subword.torch.training.backend.plain_step", full)
    with pytest.raises(DeviceError, match=r"^cpu ran out of memory; lower dim"):
        train_vectors(corpus, **TENSORS)


def test_triton_without_a_card_is_refused_before_the_corpus_is_opened(monkeypatch):
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    with pytest.raises(SettingError, match="needs device='cuda'"):
        train_vectors("missing.txt", backend="triton")
