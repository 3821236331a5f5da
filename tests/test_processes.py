"""Whatever a user may hand to a worker process arrives whole, also under `spawn`."""

import copy
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller
from pathlib import Path

import numpy as np
import pytest

from subword.tools import PackedCorpus
from tests.support.tokenizer_samples import SETTINGS, trained
from tests.support.vector_samples import KINDS, sample_vectors


@pytest.fixture(scope="module")
def check():
    def same_everywhere(value, call):
        np.testing.assert_array_equal(pool.submit(call, value).result(), call(value))
        np.testing.assert_array_equal(call(copy.deepcopy(value)), call(value))

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield same_everywhere


@pytest.mark.parametrize("name", SETTINGS)
def test_a_tokenizer(check, name):
    check(trained(name), methodcaller("encode", "the Café 한 123"))


@pytest.mark.parametrize("kind", KINDS)
def test_vectors(check, kind):
    check(sample_vectors(kind), methodcaller("__getitem__", "market"))


def test_a_packed_corpus(check):
    packed = PackedCorpus(Path(__file__).parent / "fixtures" / "pack-v1")
    check(packed, methodcaller("__getitem__", 2))
