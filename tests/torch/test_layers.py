import copy
import pickle

import numpy as np
import pytest

from subword import SubwordError, Vocab
from subword.corpus.reader import Corpus
from subword.skipgram import SkipGramData
from tests.support.devices import DEVICES, torch
from tests.support.vector_samples import (
    KINDS,
    UNSEEN,
    WORDS,
    assert_close,
    sample_vectors,
    tokenizer_of,
)

pytestmark = pytest.mark.parametrize("device", DEVICES)


@pytest.fixture
def layers():
    import subword.torch

    return subword.torch


def as_array(tensor):
    return tensor.detach().cpu().numpy()


@pytest.mark.parametrize("combine", ["mean", "sum"])
@pytest.mark.parametrize("kind", KINDS)
def test_vectors_go_to_a_module_and_back_unchanged(kind, combine, device, layers):
    vectors, words = sample_vectors(kind, combine=combine), [*WORDS, "", *UNSEEN, ""]
    embedding = layers.SubwordEmbedding.from_vectors(vectors, device=device)
    assert_close(as_array(embedding(words)), vectors[words], 1e-4)
    back = embedding.to_vectors()
    assert back.vocab == vectors.vocab
    assert_close(back[words], vectors[words], 1e-4)
    assert embedding([]).shape == (0, vectors.dim)


def test_ids_and_offsets_give_the_sums_of_their_rows(device, layers):
    embedding = layers.SubwordEmbedding(tokenizer_of("exact"), 4, device=device)
    ids, offsets = (torch.tensor(v, device=device) for v in ([2, 3, 3, 5], [0, 3, 3]))
    rows = as_array(embedding.weight)
    assert_close(as_array(embedding(ids, offsets)), [rows[2] + 2 * rows[3], 0 * rows[0], rows[5]])


def test_sparse_gradients_equal_dense_ones_and_leave_the_source_alone(device, layers):
    vectors, gradients = sample_vectors("hashed-shared").shrink(half=True), []
    before = vectors[WORDS]
    for sparse in (False, True):
        embedding = layers.SubwordEmbedding.from_vectors(vectors, sparse=sparse, device=device)
        snapshot = embedding.to_vectors()
        embedding(["market", "marketeers"]).square().sum().backward()
        assert embedding.weight.grad.is_sparse == sparse
        gradients.append(as_array(embedding.weight.grad.to_dense()))
        torch.optim.SGD(embedding.parameters(), 1.0).step()
        assert not np.allclose(embedding.to_vectors()["market"], before[0])
        assert_close(snapshot[WORDS], before)
    assert_close(*gradients)
    assert (vectors[WORDS] == before).all()


def test_a_module_can_be_frozen_copied_and_restored(device, layers):
    vectors = sample_vectors()
    embedding = layers.SubwordEmbedding.from_vectors(vectors, freeze=True, device=device)
    assert not embedding(WORDS).requires_grad
    restored = layers.SubwordEmbedding.from_vectors(vectors, device=device)
    restored.reset_parameters()
    restored.load_state_dict(embedding.state_dict())
    for twin in (restored, copy.deepcopy(embedding), pickle.loads(pickle.dumps(embedding))):
        assert_close(as_array(twin(UNSEEN)), vectors[UNSEEN])


def test_misuse_is_named(device, layers):
    embedding = layers.SubwordEmbedding(tokenizer_of("bpe"), 4, device=device)
    with pytest.raises(TypeError, match="list of str"):
        embedding("market")
    with pytest.raises(TypeError, match="offsets"):
        embedding(torch.tensor([1]))
    with pytest.raises(TypeError, match="tensors"):
        embedding(np.array([1]), np.array([0]))
    with pytest.raises(SubwordError, match="known words"):
        embedding.to_vectors()
    assert embedding.to_vectors(Vocab(WORDS)).words == WORDS


def test_the_loss_has_the_books_values(device, layers):
    logits = torch.tensor([[1.1, -2.2, 3.3, -4.4]] * 2, device=device)
    labels = torch.tensor([[1, 0, 0, 0], [0, 1, 0, 0]], device=device)
    masks = torch.tensor([[1, 1, 1, 1], [1, 1, 0, 0]], device=device)
    softplus = np.log1p(np.exp([-1.1, -2.2, 3.3, -4.4, 1.1, 2.2]))
    expected = (softplus[:4].mean() + softplus[4:].mean()) / 2
    for shaped in (logits, logits[:, None]):
        assert layers.masked_loss(shaped, labels, masks).item() == pytest.approx(expected)


def test_the_model_scores_a_batch_as_its_vectors_do(device, layers):
    data = SkipGramData(Corpus.from_texts([" ".join(WORDS)]), min_count=1, subsample=None, window=2)
    model = layers.SkipGram(data.vocab, data.tokenizer, dim=4, device=device)
    torch.nn.init.normal_(model.contexts.weight)
    batch, vectors = next(data.batches(5, device=device)), model.to_vectors()
    assert vectors.words == WORDS
    centers = vectors[data.vocab.to_tokens(batch.centers[:, 0])]
    # The vectors have no `<unk>`, so their ids are one lower.
    contexts = vectors.parts.output[as_array(batch.contexts_negatives) - 1]
    expected = np.einsum("bd,bwd->bw", centers, contexts)
    masks = as_array(batch.masks)
    assert_close(as_array(model(batch)) * masks, expected * masks, 1e-3)
