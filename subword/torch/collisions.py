"""How large a step may be, and how to keep frequent rows from overshooting in it.

A step adds up thousands of updates that were all worked out from the same values. One after
another, each would have shrunk as the row neared its place; added up, they throw a common word or
n-gram far past it, and training diverges. So each row has a ceiling on its learning rate, in
inverse proportion to the updates that it can expect in a step. A rare row never reaches its
ceiling, and a frequent one gets the mean of its updates, a few times over.
"""

import numpy as np

from subword.vectors.job import TrainingJob

#: Steps are kept small enough for a run to have this many, since frequent rows move once in each.
MIN_STEPS = 2000
# The scores, a context's or a noise word's, that a row can learn from at once at the full rate.
_INPUT_SCORES = 150.0
_OUTPUT_SCORES = 50.0


def centres_per_step(job: TrainingJob, most: int) -> int:
    kept = float(job.counts @ job.keep) * len(job.corpus.ids) / max(1, int(job.counts.sum()))
    return int(min(most, kept * job.settings.epochs / MIN_STEPS))


def rate_ceilings(job: TrainingJob, centres: int) -> tuple[np.ndarray, np.ndarray]:
    """For each input row and each output row, in steps of this many centres."""
    settings, table = job.settings, job.table
    kept = job.counts * job.keep
    occurrences = centres * kept / kept.sum()
    # A radius is (window + 1) / 2 on average, on both sides.
    contexts = settings.window + 1
    by_entry = np.repeat(occurrences, np.diff(table.offsets))
    inputs = np.bincount(table.rows, by_entry, table.num_rows) * contexts * (settings.negatives + 1)
    outputs = occurrences + centres * settings.negatives * job.noise
    if settings.model == "skipgram":
        outputs *= contexts
    return (
        settings.lr * _INPUT_SCORES / np.maximum(inputs, _INPUT_SCORES),
        settings.lr * _OUTPUT_SCORES / np.maximum(outputs, _OUTPUT_SCORES),
    )
