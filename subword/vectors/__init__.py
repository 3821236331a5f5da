"""Word vectors: using them, scoring them, and moving them to and from other tools."""

from subword.vectors.evaluation import (
    AnalogyScore,
    SimilarityScore,
    evaluate,
    evaluate_analogies,
    evaluate_similarity,
)
from subword.vectors.vectors import Vectors

__all__ = [
    "AnalogyScore",
    "SimilarityScore",
    "Vectors",
    "evaluate",
    "evaluate_analogies",
    "evaluate_similarity",
]
