"""Skip-gram examples with negative sampling, and each centre's subwords."""

from typing import TYPE_CHECKING

from subword._util.lazy import lazy_names

if TYPE_CHECKING:
    from subword.skipgram.batches import Batch, batchify
    from subword.skipgram.data import SkipGramData
    from subword.skipgram.loader import SkipGramLoader
    from subword.skipgram.ptb import load_data_ptb, read_ptb
    from subword.skipgram.report import SubsamplingReport, subsampling_report
    from subword.skipgram.steps import get_centers_and_contexts, get_negatives, subsample

__all__ = [
    "Batch",
    "SkipGramData",
    "SkipGramLoader",
    "SubsamplingReport",
    "batchify",
    "get_centers_and_contexts",
    "get_negatives",
    "load_data_ptb",
    "read_ptb",
    "subsample",
    "subsampling_report",
]

# Each name is imported at first use: the vector trainers need only this package's tables.
_HOMES = {
    "Batch": "batches",
    "SkipGramData": "data",
    "SkipGramLoader": "loader",
    "SubsamplingReport": "report",
    "batchify": "batches",
    "get_centers_and_contexts": "steps",
    "get_negatives": "steps",
    "load_data_ptb": "ptb",
    "read_ptb": "ptb",
    "subsample": "steps",
    "subsampling_report": "report",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
