import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subword import BPE, ByteBPE, Vocab
from subword._kernels.models.merge_lists import MergeList
from subword.errors import InputError
from tests.reference import merge_lists as reference

tokens = st.text("abĠÿ語😀", min_size=1, max_size=3)
pairs = st.tuples(tokens, tokens)
untidy = st.text("a ", max_size=4) | st.lists(st.sampled_from(["", "a", 1]), max_size=3) | st.none()


@given(merges=st.lists(pairs | pairs.map(list) | pairs.map(" ".join) | untidy), spaced=...)
def test_pairs_are_the_twins(merges, spaced: bool):
    assert list(MergeList(merges, spaced)) == reference.pair_up(merges, spaced)


@given(merges=st.lists(st.tuples(*[st.text("ab", min_size=1, max_size=2)] * 2), max_size=8))
def test_a_repeat_is_noticed(merges):
    assert MergeList(merges, False).may_repeat() == (len(set(merges)) < len(merges))


@given(merges=st.lists(pairs), others=st.lists(tokens | st.none() | st.just("")), data=st.data())
def test_ids_are_the_twins(merges, others, data):
    needed = [token for left, right in merges for token in (left, right, left + right)]
    listed = tuple(data.draw(st.permutations(needed[1:] + others)))
    assert MergeList(merges, False).find_ids(listed).tolist() == reference.find_ids(merges, listed)


@given(merges=st.lists(pairs))
def test_seams_are_the_twins(merges):
    needed = {token for left, right in merges for token in (left, right, left + right)}
    joinable = ByteBPE(Vocab([None, "", *needed]), merges)._joinable_bytes()
    found = {place.to_bytes(2) for place, meets in enumerate(joinable) if meets}
    assert found == reference.meeting_bytes(merges)


def test_a_lone_surrogate_is_no_token():
    for merge in ["a \ud800", "\ud800 a", ("a", "\ud800"), ("\ud800", "a")]:
        assert list(MergeList([("a", "b"), merge], True)) == [("a", "b")]
    for cls in (BPE, ByteBPE):
        with pytest.raises(InputError, match="surrogate"):
            cls.from_merges([("a", "\ud800")])


def test_merges_are_plain_strings_whatever_the_vocabulary_holds():
    tok = ByteBPE(Vocab(np.array(["a", "b", "ab"])), [("a", "b")])
    assert [(type(left), type(right)) for left, right in tok.merges] == [(str, str)]
