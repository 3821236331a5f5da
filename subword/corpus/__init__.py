"""Files to chunks of text, and chunks to counted or numbered words."""

from subword.corpus.reader import Corpus

__all__ = ["Corpus"]
