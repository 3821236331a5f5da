"""Work on whole corpora and models: measuring, adapting, packing, and using a cluster."""

from typing import TYPE_CHECKING

from subword._lazy import lazy_names

if TYPE_CHECKING:
    from subword.tools.adapting import Adaptation, Choice, Fit, adapt
    from subword.tools.cluster import train_on_cluster
    from subword.tools.converting import convert
    from subword.tools.explaining import Explanation, Step, explain
    from subword.tools.measuring import Stats, stats
    from subword.tools.model_folder import save_model
    from subword.tools.packed import PackedCorpus
    from subword.tools.packing import pack
    from subword.tools.phrases import Phrases, train_phrases
    from subword.tools.pieces import new_token_pieces
    from subword.tools.stats_page import write_stats_page
    from subword.tools.sweeping import Sweep, SweepRow, sweep
    from subword.tools.translation import Segmenter

__all__ = [
    "Adaptation",
    "Choice",
    "Explanation",
    "Fit",
    "PackedCorpus",
    "Phrases",
    "Segmenter",
    "Stats",
    "Step",
    "Sweep",
    "SweepRow",
    "adapt",
    "convert",
    "explain",
    "new_token_pieces",
    "pack",
    "save_model",
    "stats",
    "sweep",
    "train_on_cluster",
    "train_phrases",
    "write_stats_page",
]

_HOMES = {
    "Adaptation": "adapting",
    "Choice": "adapting",
    "Explanation": "explaining",
    "Fit": "adapting",
    "PackedCorpus": "packed",
    "Phrases": "phrases",
    "Segmenter": "translation",
    "Stats": "measuring",
    "Step": "explaining",
    "Sweep": "sweeping",
    "SweepRow": "sweeping",
    "adapt": "adapting",
    "convert": "converting",
    "explain": "explaining",
    "new_token_pieces": "pieces",
    "pack": "packing",
    "save_model": "model_folder",
    "stats": "measuring",
    "sweep": "sweeping",
    "train_on_cluster": "cluster",
    "train_phrases": "phrases",
    "write_stats_page": "stats_page",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
