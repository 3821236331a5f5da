"""Small Vectors of every kind, with random rows, for tests that need no training."""

import numpy as np

from subword import BPE, ByteBPE, CharNGram, Vectors, Vocab, WordPiece
from subword.formats.vectors.fasttext import ngram_buckets
from subword.vectors.parts import Parts
from subword.vectors.subwords import Subwords

COUNTS = {
    "market": 9,
    "markets": 7,
    "marker": 5,
    "café": 4,
    "да": 3,
    "한국어": 2,
    "a": 2,
    "pioneers": 2,
}
WORDS = list(COUNTS)
UNSEEN = ["marketeers", "cafés", "дама", "qq", "x" * 300]
KINDS = [
    "words",
    "hashed",
    "hashed-dense",
    "hashed-shared",
    "exact",
    "bpe",
    "byte-bpe",
    "wordpiece",
]


def tokenizer_of(kind, **options):
    if kind.startswith("hashed"):
        return CharNGram.train_from_counts(COUNTS, buckets=5000, **options)
    trainers = {"exact": CharNGram, "bpe": BPE, "byte-bpe": ByteBPE, "wordpiece": WordPiece}
    return None if kind == "words" else trainers[kind].train_from_counts(COUNTS, **options)


def sample_vectors(kind="hashed", *, combine="mean", dim=6, **options):
    """As a trainer leaves them, with rows only for the subwords in use, but for "hashed-dense"."""
    random = np.random.default_rng(0)
    tokenizer, row_ids, row_index = tokenizer_of(kind, **options), None, None
    if tokenizer is None:
        rows = len(WORDS)
    elif kind == "hashed-dense":
        rows = tokenizer.num_ids
    else:
        row_ids = np.unique(tokenizer.encode_batch(WORDS).values)
        rows = len(row_ids)
        if kind == "hashed-shared":
            rows = 30
            row_index = random.integers(0, rows, len(row_ids))
    parts = Parts(
        Subwords(Vocab.from_counts(COUNTS), tokenizer),
        random.normal(size=(rows, dim)),
        combine=combine,
        row_ids=row_ids,
        row_index=row_index,
        output=random.normal(size=(len(WORDS), dim)),
        settings={"model": "cbow", "window": 3, "min_count": 2, "corpus_tokens": 40},
    )
    return Vectors.from_parts(parts)


def plain_vector(vectors, word):
    """A word's vector, a subword at a time."""
    if vectors.tokenizer is None:
        ids = [vectors.words.index(word)] if word in vectors.words else []
    elif " " in word and getattr(vectors.tokenizer, "buckets", None):
        ids = [len(WORDS) + bucket for bucket in ngram_buckets(word.encode(), 3, 6, 5000)]
    else:
        ids = vectors.tokenizer.encode(word)
    listed = (
        range(vectors.parts.table.num_ids)
        if vectors.parts.table.row_ids is None
        else vectors.parts.table.row_ids.tolist()
    )
    index = (
        range(len(listed))
        if vectors.parts.table.row_index is None
        else vectors.parts.table.row_index
    )
    row_of = dict(zip(listed, index, strict=True))
    total = np.zeros(vectors.dim)
    for id in ids:
        if id in row_of:
            total += vectors.parts.table.matrix[row_of[id]]
    return total / len(ids) if vectors.combine == "mean" and ids else total


def assert_close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
