"""A batch is refused by a model whose ids mean something else."""

import pickle

import pytest
from torch.utils.data import DataLoader

import subword
from subword import BPE, CharNGram
from subword.errors import InputError
from subword.torch import SkipGram, SkipGramDataset, SubwordEmbedding
from tests.support.skipgram_samples import data_of, zipf_lines

LINES = zipf_lines(60)
WAYS = {
    "compiled": lambda data: next(data.batches(8, device="cpu")),
    "torch": lambda data: next(data.batches(8, backend="torch")),
    "moved": lambda data: next(data.batches(8)).to("cpu"),
    "worker": lambda data: next(iter(DataLoader(SkipGramDataset(data, 8), None, num_workers=1))),
}


@pytest.mark.parametrize("way", WAYS)
def test_another_tokenizer_or_vocabulary_is_an_error(way):
    data = data_of(LINES, tokenizer=BPE.train_from_iterator(LINES, vocab_size=40))
    batch, other = WAYS[way](data), CharNGram.train_from_iterator(LINES)
    with pytest.raises(InputError, match="another tokenizer"):
        SkipGram(data.vocab, other, dim=4)(batch)
    with pytest.raises(InputError, match="another tokenizer"):
        SubwordEmbedding(other, 4)(batch.subword_ids, batch.subword_offsets)
    with pytest.raises(InputError, match="another vocabulary"):
        SkipGram(data_of(zipf_lines(seed=1)).vocab, data.tokenizer, dim=4)(batch)
    assert SkipGram(data.vocab, data.tokenizer, dim=4)(batch).shape == batch.labels.shape


@pytest.mark.parametrize("family", [subword.BPE, subword.ByteBPE, subword.WordPiece, CharNGram])
def test_the_same_tokenizer_by_way_of_a_file_is_no_error(family, tmp_path):
    data = data_of(LINES, tokenizer=family.train_from_iterator(LINES))
    batch = next(data.batches(8, device="cpu"))
    model = pickle.loads(pickle.dumps(SkipGram(data.vocab, data.tokenizer, dim=4)))
    model.to_vectors().save(tmp_path / "file")
    layer = SubwordEmbedding.from_vectors(subword.Vectors.load(tmp_path / "file"))
    ids = (batch.subword_ids, batch.subword_offsets)
    assert layer(*ids).equal(model.centers(*ids))
