from . import textbook as textbook
from .classify.classifier import Classifier as Classifier
from .classify.training import train_classifier as train_classifier
from .errors import SubwordError as SubwordError
from .errors import SubwordWarning as SubwordWarning
from .ragged import Ragged as Ragged
from .tokenizers.base import Tokenizer as Tokenizer
from .tokenizers.bpe import BPE as BPE
from .tokenizers.byte_bpe import ByteBPE as ByteBPE
from .tokenizers.charngram import CharNGram as CharNGram
from .tokenizers.inputs.result import ModelInputs as ModelInputs
from .tokenizers.loading import load as load
from .tokenizers.training.merge_trainer import MergeStep as MergeStep
from .tokenizers.unigram import Unigram as Unigram
from .tokenizers.wordpiece import WordPiece as WordPiece
from .vectors.training.train import train_vectors as train_vectors
from .vectors.vectors import Vectors as Vectors
from .vocab import Vocab as Vocab

__version__: str
