"""Makes the new tokens' rows: predicts them, and where it can, fits them with PyTorch."""

import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from subword._util.checks import check_choice
from subword._util.documents import inconsistencies
from subword._util.extras import require
from subword._util.files import read_text
from subword._util.progress import Progress, stage
from subword._util.threads import thread_count
from subword.corpus.reader import Corpus
from subword.errors import DeviceError, FormatError, InputError, warn
from subword.ragged import Ragged
from subword.tools.adaptation.changes import Changes
from subword.tools.adaptation.predicting import Predictor
from subword.tools.adaptation.settings import read_config
from subword.tools.adaptation.weights import Weights
from subword.torch.devices import Device, memory_errors, resolve_device
from subword.torch.rows.passages import Examples

#: A job that takes this many operations to show each token ten times does so. A job four times
#: as large shows each half as often, within the bounds.
_BUDGET, _FEWEST_ROUNDS, _MOST_ROUNDS = 4e12, 4, 32
#: What one passage costs for each number in the layers, and what a core and a card do in a second.
_PASSAGE_COST, _CORE_SPEED, _CARD_SPEED = 75, 6e10, 5e12
_MAX_MINUTES = 15
_PREDICT = "use rows='predicted' (--rows predicted)"


@dataclass(frozen=True)
class NewRows:
    """How the new tokens' rows were made. Only fitted rows have a `measure` and its figures."""

    #: "fitted" or "predicted".
    rows: str
    tokens: int
    #: "loss": in nats, on the token beside a new one. "cosine": of a passage's vector with the
    #: one that the old pieces give.
    measure: str | None = None
    old_pieces: float | None = None
    #: With the predicted rows, and with the fitted ones.
    before: float | None = None
    after: float | None = None
    #: How many passages were held out to measure on, and whether they are the corpus's.
    passages: int = 0
    from_corpus: bool = False


@dataclass(frozen=True)
class RowOptions:
    rows: str | None = None
    corpus: Corpus | None = None
    device: "Device | None" = None
    threads: int | None = None
    progress: Progress = False

    def __post_init__(self) -> None:
        thread_count(self.threads)
        if self.rows is not None:
            check_choice("rows", self.rows, ("fitted", "predicted"))
        if self.rows == "fitted":
            for package in ("torch", "transformers"):
                require(package, extra=package, purpose="fitting rows")
        if self.device is not None and self.rows != "predicted":
            resolve_device(self.device)


def make_rows(
    source: Path, changes: Changes, weights: Weights, options: RowOptions
) -> tuple[Predictor, NewRows | None]:
    """What gives each matrix its new rows, and how those were made, if there are any."""
    pooling = _pooling(source)
    predictor = Predictor(changes, pooled=pooling is not None)
    if not changes.tokens:
        return predictor, None
    if options.rows != "predicted":
        try:
            return predictor, _fit(source, changes, weights, options, predictor, pooling)
        except _Unfit as reason:
            if options.rows == "fitted":
                raise reason.error(f"{reason}; {_PREDICT}") from reason.__cause__
            warn(f"the new rows are predicted, and not fitted: {reason}")
    return predictor, NewRows("predicted", len(changes.tokens))


class _Unfit(Exception):
    """Why rows can't be fitted, and which error that is to someone who has asked for it."""

    def __init__(self, reason: str, error: type[Exception] = FormatError) -> None:
        super().__init__(reason)
        self.error = error


def _fit(
    source: Path,
    changes: Changes,
    weights: Weights,
    options: RowOptions,
    predictor: Predictor,
    pooling: str | None,
) -> NewRows:
    if absent := [package for package in ("torch", "transformers") if not find_spec(package)]:
        raise _Unfit(f"for better ones, run `pip install {' '.join(absent)}`")
    from subword.torch.rows.fitting import Fitting
    from subword.torch.rows.network import Network, card_memory, default_device, using_threads

    device = default_device() if options.device is None else resolve_device(options.device)
    tokens, threads = list(changes.tokens.values()), thread_count(options.threads)
    rounds = _rounds(weights, len(tokens), card_memory(device), threads, options.rows is None)
    codes = changes.sources.astype(np.int32)
    codes[list(changes.tokens)] = ~np.arange(len(tokens))
    examples = Examples(_encoded(changes, options), codes, len(tokens))
    try:
        with (
            using_threads(threads),
            memory_errors(device, "try device='cpu' (--device cpu)"),
            stage(options.progress, "Fitting rows", 1000) as report,
        ):
            network = Network(source, device, pooled=pooling is not None)
            fitting = Fitting(network, changes.old, tokens, examples, predictor, pooling)
            before = fitting.score()
            for share in fitting.run(rounds):
                report(round(1000 * share))
            after, results = fitting.score(), fitting.results()
    except (DeviceError, FormatError, InputError) as error:
        raise _Unfit(str(error), type(error)) from error
    if not all(np.isfinite(rows).all() for _, rows in results):
        raise _Unfit("the model gives numbers that are not finite")
    for matrix, rows in results:
        predictor.replace(matrix, rows)
    if before is None or after is None:
        return NewRows("fitted", len(tokens))
    figures, held = (after.old_pieces, before.new_rows, after.new_rows), fitting.held_out
    return NewRows("fitted", len(tokens), after.measure, *figures, len(held), held[0].is_real)


def _rounds(weights: Weights, tokens: int, card: int | None, threads: int, by_default: bool) -> int:
    """How often each token is seen. `card` is the free memory of the GPU, if one is used."""
    numbers, in_layers = weights.count_numbers()
    cost = _PASSAGE_COST * max(in_layers, 1) * tokens
    budget = _BUDGET if card is None else 20 * _BUDGET
    rounds = min(max(int(math.sqrt(10 * budget / cost)), _FEWEST_ROUNDS), _MOST_ROUNDS)
    # A batch's states, which the gradient needs, take about as much again as the weights.
    needed, memory = 8 * numbers, min(_memory(), math.inf if card is None else card)
    minutes = rounds * cost / (_CORE_SPEED * threads if card is None else _CARD_SPEED) / 60
    if by_default and (needed > memory or minutes > _MAX_MINUTES):
        price = f"{needed / 1e9:.0f} GB" if needed > memory else f"{minutes:.0f} minutes"
        raise _Unfit(
            f"that would take some {price}; to go ahead, use rows='fitted' (--rows fitted)"
        )
    return rounds


def _memory() -> float:
    """The machine's, or a container's if that is less."""
    limits = [math.inf]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in map(
        Path, ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
    ):
        if os.access(path, os.R_OK) and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limits)


def _encoded(changes: Changes, options: RowOptions) -> Iterator[Ragged]:
    """A special token that was added is looked for too, so that its examples count."""
    if options.corpus is None:
        return
    tok = changes.new
    allowed = [token.text for token in tok.added if token.special and token.id in changes.tokens]
    chunks = options.corpus.map(
        lambda chunk: tok.encode_chunk(chunk, allow_special=allowed),
        tok.line_cut(allow_special=allowed),
        "Finding passages",
        threads=options.threads,
        progress=options.progress,
    )
    yield from (ids for _, ids in chunks)


def _pooling(source: Path) -> str | None:
    """Which of its states a sentence-transformers model makes a text's vector from."""
    if not (source / "modules.json").exists():
        return None
    with inconsistencies(source / "modules.json"):
        for module in json.loads(read_text(source / "modules.json")):
            if module["type"].endswith(".Pooling"):
                config = read_config(source / module["path"])
                modes = str([config.get("pooling_mode"), *filter(config.get, config)])
                return "first" if "cls" in modes else "last" if "lasttoken" in modes else "mean"
    return None
