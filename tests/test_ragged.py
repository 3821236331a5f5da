import pickle

import pytest
from hypothesis import given, strategies

from subword import Ragged, SubwordError

lists = strategies.lists(strategies.lists(strategies.integers(0, 99), max_size=4), max_size=5)


@given(rows=lists, more=lists)
def test_it_behaves_as_a_list_of_lists(rows, more):
    ragged = pickle.loads(pickle.dumps(Ragged.from_lists(rows)))
    assert ragged.tolist() == [row.tolist() for row in ragged] == rows
    assert [ragged[-1 - i].tolist() for i in range(len(ragged))] == rows[::-1]
    assert ragged[::-2].tolist() == rows[::-2]
    assert Ragged.concatenate([ragged, Ragged.from_lists(more)]).tolist() == rows + more


@given(rows=lists)
def test_padding(rows):
    ragged = Ragged.from_lists(rows)
    assert ragged.pad(-1, length=4).tolist() == [row + [-1] * (4 - len(row)) for row in rows]
    assert ragged.pad(length=4, left=True).tolist() == [[0] * (4 - len(row)) + row for row in rows]


def test_padding_never_cuts_a_row():
    with pytest.raises(SubwordError, match="at least 2"):
        Ragged.from_lists([[1, 2]]).pad(length=1)


@pytest.mark.parametrize("offsets", [[], [1, 2], [0, 3], [0, 2, 1, 2]])
def test_bad_offsets_are_refused(offsets):
    with pytest.raises(SubwordError):
        Ragged([7, 8], offsets)
