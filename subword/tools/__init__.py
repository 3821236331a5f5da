"""Work on whole corpora and models: measuring, adapting, packing, and using a cluster."""

from typing import TYPE_CHECKING

from subword._util.lazy import lazy_names

if TYPE_CHECKING:
    from subword.tools.adaptation.choose import Adaptation, Choice, Fit, adapt
    from subword.tools.adaptation.model_folder import save_model
    from subword.tools.adaptation.new_rows import new_token_pieces
    from subword.tools.cluster import train_on_cluster
    from subword.tools.converting import convert
    from subword.tools.explaining import Explanation, Step, explain
    from subword.tools.packed import PackedCorpus
    from subword.tools.packing import pack
    from subword.tools.phrases import Phrases, train_phrases
    from subword.tools.report.measuring import Stats, stats
    from subword.tools.report.page import write_stats_page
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
    "Adaptation": "adaptation.choose",
    "Choice": "adaptation.choose",
    "Explanation": "explaining",
    "Fit": "adaptation.choose",
    "PackedCorpus": "packed",
    "Phrases": "phrases",
    "Segmenter": "translation",
    "Stats": "report.measuring",
    "Step": "explaining",
    "Sweep": "sweeping",
    "SweepRow": "sweeping",
    "adapt": "adaptation.choose",
    "convert": "converting",
    "explain": "explaining",
    "new_token_pieces": "adaptation.new_rows",
    "pack": "packing",
    "save_model": "adaptation.model_folder",
    "stats": "report.measuring",
    "sweep": "sweeping",
    "train_on_cluster": "cluster",
    "train_phrases": "phrases",
    "write_stats_page": "report.page",
}
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
