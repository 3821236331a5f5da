import json
import pickle
from itertools import islice
from pathlib import Path

import pytest

from subword.errors import FormatError, SettingError
from subword.skipgram import SkipGramLoader
from tests.support.skipgram_samples import as_lists, data_of, zipf_lines

FIXTURE = Path(__file__).parents[1] / "fixtures" / "loader_state_v1.json"


def loader_of(batch_size=8, *, lines=40, **settings):
    data = data_of(zipf_lines(lines), **{"subsample": 0.02, "shuffle_buffer": 60, **settings})
    return SkipGramLoader(data, batch_size, device=None)


def lists(batches):
    return [as_lists(batch) for batch in batches]


def test_each_pass_is_the_next_epoch_and_len_is_its_length():
    loader, lengths = loader_of(1), set()
    for epoch in range(4):
        length, batches = len(loader), lists(loader)
        assert batches == lists(loader.data.batches(1, epoch=epoch))
        assert length == len(batches)
        lengths.add(length)
    assert len(lengths) > 1


def test_a_pass_that_was_left_early_is_not_repeated():
    loader = loader_of()
    next(iter(loader))
    assert lists(loader) == lists(loader.data.batches(8, epoch=1))


def test_set_epoch():
    loader = loader_of()
    for epoch in (5, 5, 2):
        loader.set_epoch(epoch)
        assert lists(loader) == lists(loader.data.batches(8, epoch=epoch))


@pytest.mark.parametrize("done", [0, 1, 11])
def test_a_state_resumes_in_mid_epoch(done):
    first, second = loader_of(), loader_of()
    list(first)
    batches = iter(first)
    list(islice(batches, done))
    state = json.loads(json.dumps(first.state_dict()))
    second.load_state_dict(state)
    second.set_epoch(state["epoch"])
    assert second.state_dict() == state
    rest = lists(batches)
    assert len(second) == len(rest)
    assert lists(second) == rest
    assert lists(second) == lists(first)


def test_a_state_saved_between_epochs_starts_the_next():
    first, second = loader_of(), loader_of()
    list(first)
    second.load_state_dict(first.state_dict())
    assert lists(second) == lists(first)


def test_a_run_can_be_resumed_twice():
    whole, seen, state = lists(loader_of()), [], loader_of().state_dict()
    for count in (3, 4, None):
        loader = loader_of()
        loader.load_state_dict(state)
        seen += lists(islice(loader, count))
        state = loader.state_dict()
    assert seen == whole


def test_a_state_from_the_first_release_resumes_at_the_same_batch():
    saved, loader = json.loads(FIXTURE.read_text()), loader_of(2)
    loader.load_state_dict(saved["state"])
    assert as_lists(next(iter(loader)))[:4] == saved["next_batch"]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"batch_size": 9}, "batch_size"),
        ({"seed": 1}, "seed"),
        ({"subsample": None}, "subsample"),
        ({"shuffle_buffer": 61}, "shuffle_buffer"),
        ({"lines": 41}, "word_counts"),
    ],
)
def test_a_state_of_other_data_is_refused(change, name):
    with pytest.raises(SettingError, match=f"saved with {name}"):
        loader_of(**change).load_state_dict(loader_of().state_dict())


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "newer"), ({"format": None}, "not a"), ({"batches": -1}, "inconsistent")],
)
def test_a_damaged_state_is_refused_and_changes_nothing(change, message):
    loader = loader_of()
    state = loader.state_dict()
    with pytest.raises(FormatError, match=message):
        loader.load_state_dict({**state, "epoch": 4, **change})
    assert loader.state_dict() == state


def test_a_pickled_loader_goes_on_alike():
    loader = loader_of()
    list(loader)
    assert lists(pickle.loads(pickle.dumps(loader))) == lists(loader)


def test_shards_can_be_given():
    data = loader_of().data
    loader = SkipGramLoader(data, 8, device=None, rank=1, world_size=2)
    assert lists(loader) == lists(data.batches(8, rank=1, world_size=2))
    with pytest.raises(SettingError, match="both or neither"):
        SkipGramLoader(data, 8, rank=1)
