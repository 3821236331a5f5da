"""Subword tokenizers, skip-gram data and fastText-style word vectors."""

from typing import TYPE_CHECKING

from subword._util.lazy import lazy_names
from subword.errors import SubwordError, SubwordWarning

if TYPE_CHECKING:
    from subword.ragged import Ragged
    from subword.tokenizers.base import Tokenizer
    from subword.tokenizers.bpe import BPE
    from subword.tokenizers.byte_bpe import ByteBPE
    from subword.tokenizers.charngram import CharNGram
    from subword.tokenizers.inputs.result import ModelInputs
    from subword.tokenizers.loading import load
    from subword.tokenizers.training.merge_trainer import MergeStep
    from subword.tokenizers.wordpiece import WordPiece
    from subword.vectors.training.train import train_vectors
    from subword.vectors.vectors import Vectors
    from subword.vocab import Vocab

__version__ = "0.2.0"
__all__ = [
    "BPE",
    "ByteBPE",
    "CharNGram",
    "MergeStep",
    "ModelInputs",
    "Ragged",
    "SubwordError",
    "SubwordWarning",
    "Tokenizer",
    "Vectors",
    "Vocab",
    "WordPiece",
    "load",
    "train_vectors",
]

_HOMES = {
    "BPE": "tokenizers.bpe",
    "ByteBPE": "tokenizers.byte_bpe",
    "CharNGram": "tokenizers.charngram",
    "MergeStep": "tokenizers.training.merge_trainer",
    "ModelInputs": "tokenizers.inputs.result",
    "Ragged": "ragged",
    "Tokenizer": "tokenizers.base",
    "Vectors": "vectors.vectors",
    "Vocab": "vocab",
    "WordPiece": "tokenizers.wordpiece",
    "load": "tokenizers.loading",
    "train_vectors": "vectors.training.train",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
