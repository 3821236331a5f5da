"""A quick, seeded pass over the fuzzer's targets: a damaged file opens, or is refused by name."""

import copy
import json
import random

import pytest

from tests import fuzzing

STRANGE = [None, True, -1, 0, 2**31 - 1, 2**70, 1.5, "", "A", "\ud800", [], [[]], [0, 1], {}]


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    return list(fuzzing.seeds(tmp_path_factory.mktemp("seeds")))


def test_every_seed_is_sound(seeds, tmp_path):
    for seed in seeds:
        name, target = fuzzing.TARGETS[seed[0]]
        (tmp_path / name).write_bytes(seed[1:])
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("warnings.warn", lambda *_, **__: None)
            target(tmp_path / name)
    assert {seed[0] for seed in seeds} == set(range(len(fuzzing.TARGETS)))


def test_changed_and_missing_bytes(seeds, tmp_path):
    chooser = random.Random(0)
    for seed in seeds:
        for _ in range(40):
            data, place = bytearray(seed), chooser.randrange(1, len(seed))
            data[place : place + chooser.choice([1, 1, 4, len(seed)])] = chooser.randbytes(1)
            fuzzing.attack(bytes(data), tmp_path)


def places(value):
    """The path to every part of a JSON value, but to only the ends of a long list or table."""
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    for key in keys if len(keys) < 20 else [keys[0], keys[-1]]:
        yield (key,)
        if isinstance(value[key], dict | list):
            yield from ((key, *rest) for rest in places(value[key]))


def test_a_strange_value_anywhere_in_a_json_file(seeds, tmp_path):
    chooser = random.Random(0)
    for seed in seeds:
        if not fuzzing.TARGETS[seed[0]][0].endswith(".json"):
            continue
        document = json.loads(seed[1:])
        for *parents, key in places(document):
            damaged = part = copy.deepcopy(document)
            for parent in parents:
                part = part[parent]
            for part[key] in chooser.sample(STRANGE, 2):
                fuzzing.attack(seed[:1] + json.dumps(damaged).encode(), tmp_path)
