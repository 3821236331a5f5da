"""How large a step may be, and how to keep frequent rows from overshooting in it.

A step adds up thousands of updates that were all worked out from the same values. One after
another, each would have shrunk as the row neared its place; added up, they throw a common word or
n-gram far past it, and training diverges. So each row has a ceiling on its learning rate, in
inverse proportion to the updates that it can expect in a step. A rare row never reaches its
ceiling, and a frequent one moves by the mean of its updates, some times over.
"""

import math
from dataclasses import dataclass

import numpy as np

from subword.torch.training.tiles import NOISE_BLOCK, RUN, tile_span
from subword.vectors.training.job import TrainingJob

#: Steps are kept small enough for a run to have this many, since frequent rows move once in each.
MIN_STEPS = 2000
#: A part is pieces of this many words from all over the corpus.
PIECE_WORDS = 2048
# With the default settings: the most centres in a step, and the words in a part. A card needs
# large steps to be kept busy, and a CPU small ones to stay in its cache.
_SIZES = {"cpu": (2**12, 2**16), "cuda": (2**15, 2**23)}
_MIN_TILES = 4
# A row's push is its rate times the scores, of contexts or of noise words, that it learns from in
# a step. These are the most for a row, and for an average word. On English text the loss begins to
# swing when a word's is 10, and diverges by 18; much lower limits only slow the learning.
_INPUT_PUSH, _OUTPUT_PUSH, _WORD_PUSH = 30.0, 2.5, 7.0
# Above this the ceilings rise with the rate, so that a wrong one is reported and not hidden.
_HIGHEST_SOUND_RATE = 0.5
# How many of a tile's noise words one word of its pool stands for, unless the pool is full.
_POOL_SCORES = 12
_MAX_POOL = 1024


@dataclass(frozen=True)
class StepPlan:
    """An epoch is `parts` parts, and a part `rounds * RUN` steps of about `centres` centres."""

    parts: int
    rounds: int
    centres: float
    #: The noise words that a tile draws, and how many each stands for.
    pool: int
    pool_scores: float


def plan_steps(job: TrainingJob, device_type: str) -> StepPlan:
    settings, words = job.settings, len(job.corpus.ids)
    span = tile_span(settings.window)
    tile_centres = span - 2 * settings.window
    noise_scores = tile_centres * _predictions_per_centre(job) * settings.negatives
    pool = min(_MAX_POOL, NOISE_BLOCK * math.ceil(noise_scores / _POOL_SCORES / NOISE_BLOCK))
    # Wider windows, more noise and longer vectors take more time and memory for each word.
    cost = max(1.0, (span + pool) / 128) * max(1.0, settings.dim / 128)
    most_centres, part_words = (size / cost for size in _SIZES[device_type])
    parts = math.ceil(words / max(part_words, PIECE_WORDS))
    kept = words * float(job.counts @ job.keep / job.counts.sum())
    centres = max(_MIN_TILES * tile_centres, min(most_centres, kept * settings.epochs / MIN_STEPS))
    rounds = max(1, math.ceil(kept / parts / RUN / centres))
    return StepPlan(parts, rounds, kept / parts / RUN / rounds, pool, noise_scores / pool)


def rate_ceilings(job: TrainingJob, plan: StepPlan) -> tuple[np.ndarray, np.ndarray]:
    """For each input row, and for each output row."""
    settings, table = job.settings, job.table
    shares = job.counts * job.keep / (job.counts @ job.keep)
    lengths = np.diff(table.offsets)
    # Skip-gram's centre meets window + 1 contexts on average, and CBOW's context as many centres.
    scores = plan.centres * (settings.window + 1) * (settings.negatives + 1)
    inputs = settings.lr * scores * np.bincount(table.rows, shares.repeat(lengths), table.num_rows)
    outputs = (
        plan.centres * _predictions_per_centre(job) * (shares + settings.negatives * job.noise)
    )
    outputs = settings.lr * np.maximum(outputs, plan.pool_scores)

    # A word moves by the mean of its rows' pushes, so the more rows are frequent, the less each
    # may take. `influence` is each row's part in the vector of an average word of the text.
    influence = np.bincount(
        table.rows, table.weights * (shares * table.gains).repeat(lengths), table.num_rows
    )
    input_push = _INPUT_PUSH
    while input_push > _WORD_PUSH and influence @ np.minimum(inputs, input_push) > _WORD_PUSH:
        input_push *= 0.95
    leeway = max(1.0, settings.lr / _HIGHEST_SOUND_RATE)
    return (
        settings.lr / np.maximum(1.0, inputs / (leeway * input_push)),
        settings.lr / np.maximum(1.0, outputs / (leeway * _OUTPUT_PUSH)),
    )


def _predictions_per_centre(job: TrainingJob) -> int:
    return 1 if job.settings.model == "cbow" else job.settings.window + 1
