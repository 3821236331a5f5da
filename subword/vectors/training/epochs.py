"""The loop over epochs: progress, callbacks, checkpoints, and the watch for divergence."""

import copy
import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from subword._util.progress import Progress, Report, stage
from subword.errors import TrainingError
from subword.vectors.training.checkpoints import Checkpoint, Position
from subword.vectors.training.job import Backend, TrainingJob
from subword.vectors.training.preparation import Lexicon
from subword.vectors.vectors import Vectors

#: A long epoch is also saved part of the way through, this often.
CHECKPOINT_SECONDS = 600.0
# Sound training stays below the loss of untrained vectors, and its numbers stay below 50 or so.
# Divergence is exponential, so wide margins delay the error by very little.
_MAX_LOSS_RATIO = 5
_MAX_VALUE = 1000.0
_ENOUGH_PREDICTIONS = 200


@dataclass(frozen=True, kw_only=True)
class EpochReport:
    """What `on_epoch` is called with."""

    #: How many epochs are done, from 1 to `epochs`.
    epoch: int
    epochs: int
    #: The mean loss of a prediction with its noise words, in a sample of this epoch's steps.
    #: It is NaN if subsampling left the epoch with none.
    loss: float
    #: Words of the vocabulary read, before subsampling.
    words_per_second: float
    seconds_left: float
    _snapshot: Callable[[], Vectors] = field(repr=False, compare=False)

    def vectors(self) -> Vectors:
        """A copy of the vectors as they are now. Call it inside the callback."""
        return self._snapshot()

    def __getstate__(self) -> dict[str, Any]:
        # The vectors themselves, in place of the running trainer.
        return vars(self) | {"_snapshot": partial(copy.copy, self.vectors())}


class EpochLoop:
    def __init__(
        self, lexicon: Lexicon, job: TrainingJob, backend: Backend, checkpoint: Checkpoint | None
    ) -> None:
        self._lexicon, self._job, self._backend = lexicon, job, backend
        self._checkpoint = checkpoint
        self._words = len(job.corpus.ids)
        self._parts_run, self._seconds = 0, 0.0
        self._result: Vectors | None = None
        self._saved_at = time.perf_counter()

    def run(
        self, start: Position, progress: Progress, on_epoch: Callable[[EpochReport], object] | None
    ) -> Vectors:
        epochs = self._job.settings.epochs
        # Another backend may have cut the epoch into other parts.
        first_part = start.part * self._backend.parts // start.parts
        with stage(progress, "Training", epochs * self._words) as report:
            for epoch in range(start.epoch, epochs):
                loss = self._run_epoch(epoch, first_part, report)
                first_part = 0
                if epoch + 1 == epochs:
                    self._store()
                    self._result = self._lexicon.result(self._job)
                self._save(Position(epoch + 1))
                if on_epoch is not None:
                    on_epoch(self._report(epoch + 1, loss))
        assert self._result is not None
        return self._result

    def _run_epoch(self, epoch: int, first_part: int, report: Report) -> float:
        parts, loss, predictions = self._backend.parts, 0.0, 0.0
        untrained = (1 + self._job.settings.negatives) * math.log(2)
        mean, began = math.nan, time.perf_counter() - self._seconds
        with closing(self._backend.train(epoch, first_part)) as results:
            for done, (part_loss, part_predictions) in enumerate(results, first_part + 1):
                loss, predictions = loss + part_loss, predictions + part_predictions
                mean = loss / predictions if predictions else math.nan
                if not loss <= _MAX_LOSS_RATIO * untrained * max(predictions, _ENOUGH_PREDICTIONS):
                    raise self._diverged()
                now = time.perf_counter()
                self._parts_run, self._seconds = self._parts_run + 1, now - began
                report(
                    epoch * self._words + done * self._words // parts,
                    f"epoch {epoch + 1}, loss {mean:.3f}, {self._speed:,.0f} words/s",
                )
                may_store = done < parts and done % self._backend.stretch == 0
                if may_store and now - self._saved_at >= CHECKPOINT_SECONDS:
                    self._save(Position(epoch, done, parts))
        return mean

    def _report(self, done: int, loss: float) -> EpochReport:
        epochs = self._job.settings.epochs
        return EpochReport(
            epoch=done,
            epochs=epochs,
            loss=loss,
            words_per_second=self._speed,
            seconds_left=(epochs - done) * self._words / self._speed,
            _snapshot=self._copy,
        )

    @property
    def _speed(self) -> float:
        return self._parts_run / self._backend.parts * self._words / max(self._seconds, 1e-9)

    def _save(self, position: Position) -> None:
        if self._checkpoint is not None:
            if self._result is None:
                self._store()
            self._checkpoint.save(position, self._result)
            self._saved_at = time.perf_counter()

    def _copy(self) -> Vectors:
        if self._result is not None:
            return copy.copy(self._result)
        self._store()
        return self._lexicon.result(self._job, copied=True)

    def _store(self) -> None:
        """The loss is only sampled, so the matrices are checked too before anyone gets them."""
        self._backend.store()
        for matrix in (self._job.inputs.padded, self._job.outputs.padded):
            if not -_MAX_VALUE < matrix.min() <= matrix.max() < _MAX_VALUE:
                raise self._diverged()

    def _diverged(self) -> TrainingError:
        lr = self._job.settings.lr
        return TrainingError(
            f"training diverged: the learning rate, lr={lr:g}, is too high; "
            f"try lr={min(lr / 5, 0.05):g}"
        )
