"""Word vectors: training, using and scoring them, and moving them to and from other tools."""

from subword.vectors.evaluation import (
    AnalogyScore,
    SimilarityScore,
    evaluate,
    evaluate_analogies,
    evaluate_similarity,
)
from subword.vectors.training.epochs import EpochReport
from subword.vectors.training.train import train_further, train_vectors
from subword.vectors.vectors import Vectors

__all__ = [
    "AnalogyScore",
    "EpochReport",
    "SimilarityScore",
    "Vectors",
    "evaluate",
    "evaluate_analogies",
    "evaluate_similarity",
    "train_further",
    "train_vectors",
]
