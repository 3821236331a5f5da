"""With the lowest-id tie-break, ByteBPE learns exactly what Hugging Face's trainer does."""

import json
import random

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from subword import ByteBPE
from tests.support.shared_data import LANGUAGES, sample_lines

# Both trainers must then stop at the same merge.
pytestmark = pytest.mark.filterwarnings("ignore:the pairs ran out")


def assert_same_model(texts, size, min_frequency):
    theirs = Tokenizer(models.BPE())
    theirs.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=min_frequency,
        special_tokens=["<|end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    theirs.train_from_iterator(texts, trainer)
    model = json.loads(theirs.to_str())["model"]
    ours = ByteBPE.train_from_iterator(
        texts,
        vocab_size=size,
        min_frequency=min_frequency,
        special_tokens=["<|end|>"],
        tie_break="lowest-id",
    )
    assert ours.merges == list(map(tuple, model["merges"]))
    assert {token: ours.vocab[token] for token in ours.vocab} == model["vocab"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_real_text(language):
    assert_same_model(sample_lines(language)[:150], 1500, min_frequency=2)


@pytest.mark.parametrize("seed", range(10))
def test_text_full_of_ties_and_runs(seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices("aaabé  \n1", k=rng.randrange(80))) for _ in range(40)]
    assert_same_model(texts, 400, min_frequency=1)
