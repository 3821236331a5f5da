"""The settings that decide what vector training computes."""

from dataclasses import dataclass

from subword._util.checks import check_bool, check_choice, check_float, check_int, check_seed
from subword.formats.binary import MAX_DIM
from subword.vectors.parts import COMBINES

MODELS = ("skipgram", "cbow")
MAX_WINDOW = 1024
MAX_NEGATIVES = 1024


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """`train_vectors` says what each means. Threads, device and reporting are not among them."""

    model: str = "skipgram"
    dim: int = 100
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negatives: int = 5
    lr: float = 0.05
    subsample: float | None = 1e-4
    noise_exponent: float = 0.5
    combine: str = "mean"
    subwords: bool = True
    max_words: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        checked = {
            "model": check_choice("model", self.model, MODELS),
            "dim": check_int("dim", self.dim, minimum=1, maximum=MAX_DIM),
            "window": check_int("window", self.window, minimum=1, maximum=MAX_WINDOW),
            "epochs": check_int("epochs", self.epochs, minimum=1),
            "min_count": check_int("min_count", self.min_count),
            "negatives": check_int("negatives", self.negatives, minimum=1, maximum=MAX_NEGATIVES),
            "lr": check_float("lr", self.lr, above=True),
            "noise_exponent": check_float(
                "noise_exponent", self.noise_exponent, minimum=-10, maximum=10
            ),
            "combine": check_choice("combine", self.combine, COMBINES),
            "subwords": check_bool("subwords", self.subwords),
            "seed": check_seed(self.seed),
        }
        if self.subsample is not None:
            checked["subsample"] = check_float("subsample", self.subsample, maximum=1, above=True)
        if self.max_words is not None:
            checked["max_words"] = check_int("max_words", self.max_words, minimum=2)
        # NumPy's numbers are accepted, and stored as the plain ones that JSON can hold.
        for name, value in checked.items():
            object.__setattr__(self, name, value)
