import operator

from hypothesis import given
from hypothesis import strategies as st

from subword._kernels import merge_lists
from tests.reference import merge_lists as reference

tokens = st.text("abĠ語😀", min_size=1, max_size=3)
pairs = st.tuples(tokens, tokens)
untidy = st.text("a ", max_size=4) | st.lists(st.sampled_from(["", "a", 1]), max_size=3) | st.none()


@given(merges=st.lists(pairs | pairs.map(list) | pairs.map(" ".join) | untidy), spaced=...)
def test_pairs_are_the_twins(merges, spaced: bool):
    assert merge_lists.pair_up(merges, spaced) == reference.pair_up(merges, spaced)


@given(merges=st.lists(pairs).map(tuple))
def test_ids_and_seams_are_the_twins(merges):
    known = sorted({token for left, right in merges for token in (left, right, left + right)})
    ids = {token: id for id, token in enumerate(known)}
    found = merge_lists.find_merge_ids(merges, ids, operator.add)
    assert found.tolist() == reference.find_merge_ids(merges, ids)
    seams = merge_lists.meeting_characters(merges)
    assert sorted(seams) == sorted(reference.meeting_characters(merges))
