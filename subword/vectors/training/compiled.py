"""The CPU backend: threads that run the compiled kernels on the same matrices, without locks."""

import math
import threading
from collections.abc import Generator
from contextlib import closing
from itertools import islice

import numpy as np

from subword._kernels.skipgram.vector_plan import draw_noise, draw_windows
from subword._kernels.skipgram.vector_steps import Learner, scratch_rows
from subword._util.threads import ordered_map
from subword.skipgram.randomness import derive_key
from subword.skipgram.sampling import AliasTable
from subword.vectors.table import blocks
from subword.vectors.training.job import Matrix, TrainingJob
from subword.vectors.training.row_pairs import PairedTable

#: An epoch visits the corpus in pieces of about this many words, out of order. In file order the
#: vectors lean toward whatever document came last, and score lower.
PIECE_WORDS = 256
# Multiplications in a part, for a few hundredths of a second of work.
_PART_WORK = 2**27
# The loss is measured at every step of a small corpus, and at this many or more of a large one.
_LOSS_STEPS = 2**15
# The system maps many pages around each one that is read, so they are let go after a few pieces.
_PIECES_MAPPED = 8
_GOLDEN_SECTION = (math.sqrt(5) - 1) / 2


class CompiledBackend:
    #: Rows are paired afresh for each stretch, so that a resumed run rounds as an unbroken one.
    stretch = 4096

    def __init__(self, job: TrainingJob, threads: int) -> None:
        self._job, self._threads = job, threads
        self._learners = threading.local()
        noise = AliasTable.from_probabilities(job.noise)
        self._noise = np.stack([_as_uint32(noise.accept), noise.alias.astype(np.uint32)], axis=1)
        self._keep = _as_uint32(job.keep)
        self._table = PairedTable(job.table, job.counts * job.keep)

        settings, words = job.settings, len(job.corpus.ids)
        rows = len(job.table.rows) / len(job.counts)
        word_work = max(settings.dim, 32) * (
            (settings.window + 1) * (settings.negatives + 1) + rows
        )
        self._pieces = -(-words // PIECE_WORDS)
        self.parts = -(-self._pieces // math.ceil(_PART_WORK / word_work / PIECE_WORDS))
        # Going round in strides of the golden section puts pieces that are near in time far apart
        # in the text, and needs no list of them.
        self._stride = round(self._pieces * _GOLDEN_SECTION)
        while math.gcd(self._stride, self._pieces) > 1:
            self._stride += 1
        self._loss_mask = (1 << min(7, (words // _LOSS_STEPS).bit_length())) - 1

    def train(self, epoch: int, first_part: int) -> Generator[tuple[float, float], None, None]:
        def run(part: int) -> tuple[float, float]:
            rates = [self._job.rate(epoch, done / self.parts) for done in (part, part + 1)]
            return self._learner().run(*self.plan(epoch, part), *rates, self._loss_mask)

        for stretch in blocks(self.parts, self.stretch):
            if not (parts := range(max(stretch.start, first_part), stretch.stop)):
                continue
            self._table.pair(self._job.inputs.padded)
            try:
                with closing(ordered_map(run, parts, self._threads)) as results:
                    yield from islice(results, len(parts) - 1)
                    (last,) = results
            finally:
                self._table.unpair(self._job.inputs.padded)
            yield last

    def store(self) -> None:
        """The kernels work on the job's own matrices."""

    def plan(self, epoch: int, part: int) -> tuple[np.ndarray, np.ndarray]:
        """For each step: its word and then its noise words, and the steps that its window spans."""
        corpus, settings = self._job.corpus, self._job.settings
        pieces = self._pieces_of(epoch, part)
        words = int((pieces[:, 1] - pieces[:, 0]).sum())
        targets = np.empty((words, 1 + settings.negatives), np.int32)
        windows = np.empty((words, 2), np.int32)
        steps = 0
        for block in blocks(len(pieces), _PIECES_MAPPED):
            key = derive_key(settings.seed, "windows", epoch, part, block.start)
            text = (corpus.ids, corpus.offsets, pieces[block])
            steps = draw_windows(*text, self._keep, settings.window, key, targets, windows, steps)
            corpus.release()
        draw_noise(self._noise, derive_key(settings.seed, "noise", epoch, part), targets[:steps])
        return targets[:steps], windows[:steps]

    def _pieces_of(self, epoch: int, part: int) -> np.ndarray:
        """Where each piece starts and stops, and its first sentence."""
        offsets, total = self._job.corpus.offsets, self._pieces
        first, last = (total * done // self.parts for done in (part, part + 1))
        start = (derive_key(self._job.settings.seed, "order", epoch) + first * self._stride) % total
        numbers = (start + np.arange(last - first, dtype=np.int64) * self._stride) % total
        cuts = np.minimum((numbers[:, None] + [0, 1]) * PIECE_WORDS, offsets[-1])
        # A cut moves on to the end of its sentence, unless that is a whole piece away.
        ends = offsets[np.searchsorted(offsets, cuts)]
        cuts = np.where(ends - cuts < PIECE_WORDS, ends, cuts)
        sentences = np.searchsorted(offsets, cuts[:, 0], side="right") - 1
        return np.column_stack([cuts, sentences])

    def _learner(self) -> Learner:
        if not hasattr(self._learners, "own"):
            job, settings = self._job, self._job.settings
            self._learners.own = Learner(
                job.inputs.padded,
                job.outputs.padded,
                Matrix.zeros(scratch_rows(settings.window), settings.dim).padded,
                self._table,
                settings.dim,
                settings.window,
                settings.model == "cbow",
            )
        return self._learners.own


def _as_uint32(chances: np.ndarray) -> np.ndarray:
    return (chances * (2**32 - 1)).astype(np.uint32)
