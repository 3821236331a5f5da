"""A checkpoint is an ordinary file of vectors, whose settings say how far training had come."""

from __future__ import annotations

import copy
import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

import numpy as np

from subword._util.checks import check_int
from subword._util.documents import inconsistencies
from subword._util.files import StrPath
from subword.corpus.reader import Corpus
from subword.errors import FormatError, InputError, SettingError
from subword.formats.vectors.detect import detect
from subword.vectors.table import blocks
from subword.vectors.training.defaults import OPEN_SETTINGS
from subword.vectors.training.job import TrainingJob
from subword.vectors.training.preparation import Lexicon
from subword.vectors.training.settings import TrainingSettings
from subword.vectors.vectors import Vectors

_CURE = "name another file, or delete it to start again"


@dataclass(frozen=True)
class Position:
    """`epoch` whole epochs are done, and `part` of the next one's `parts`."""

    epoch: int = 0
    part: int = 0
    parts: int = 1


def without_checkpoint(corpus: Corpus, path: StrPath | None) -> Corpus:
    """The corpus less the checkpoint and its drafts, which may lie in the corpus's folder.

    Any other file at `path` is refused here, before the text is read.
    """
    if path is None:
        return corpus
    exists = _open(os.fspath(path)) is not None
    name = os.path.basename(os.path.realpath(path))
    draft = re.compile(rf"\.{re.escape(name[:40])}\.[0-9a-f]+\.part")

    def is_ours(file: str) -> bool:
        is_same = exists and os.path.isfile(file) and os.path.samefile(file, path)
        return is_same or draft.fullmatch(os.path.basename(file)) is not None

    sources = [source for source in corpus.sources if not is_ours(source.path)]
    if len(sources) == len(corpus.sources):
        return corpus
    if not sources:
        raise InputError(f"{corpus.name} is the checkpoint, and not a text; name the corpus")
    return corpus.of_sources(sources)


def resumed_settings(path: StrPath | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """What is left to the text is as the checkpoint has it, whatever the rules were then."""
    if path is None or (saved := _open(os.fspath(path))) is None:
        return dict(given)
    settings = asdict(TrainingSettings()) | saved.settings
    kept = {name: settings[name] for name in OPEN_SETTINGS if name != "min_n"}
    if "punctuation" not in saved.settings:
        # The call that began this run did not ask for these, and has to resume it.
        return kept | dict(given) | {"punctuation": "keep", "recenter": False}
    return kept | dict(given)


def resumed_min_n(path: StrPath | None) -> int | None:
    saved = None if path is None else _open(os.fspath(path))
    rule = None if saved is None else saved.parts.subwords.hashing
    return None if rule is None else rule.min_n


class Checkpoint:
    def __init__(self, path: StrPath, lexicon: Lexicon, job: TrainingJob) -> None:
        """`job` must not have been trained yet."""
        self._path, self._lexicon, self._job = os.fspath(path), lexicon, job
        self._checksum = _checksum(job)

    def save(self, position: Position, result: Vectors | None = None) -> None:
        """Once training is over, the file holds its `result`."""
        parts = self._lexicon.state(self._job) if result is None else copy.copy(result.parts)
        note = asdict(position) | {"checksum": self._checksum}
        parts.settings = parts.settings | {"checkpoint": note}
        Vectors.from_parts(parts).save(self._path, overwrite=True)

    def restore(self) -> Position | Vectors:
        """If the file exists, put its matrices into the job. Returns where to go on from, or the
        result of a run that is over."""
        job, path = self._job, self._path
        if (saved := _open(path)) is None:
            return Position()
        settings = asdict(TrainingSettings()) | saved.settings
        for name, value in asdict(job.settings).items():
            if settings[name] != value:
                raise SettingError(
                    f"{path} is from a run with {name}={settings[name]!r}, not "
                    f"{value!r}; use the same settings to resume, {_CURE}"
                )
        with inconsistencies(path):
            note = saved.settings["checkpoint"]
            checksum, position = (
                note["checksum"],
                Position(note["epoch"], note["part"], note["parts"]),
            )
            epoch, part, parts = (check_int("its position", number) for number in astuple(position))
            check_int("its epoch", epoch, maximum=job.settings.epochs)
            check_int("its part", part, maximum=parts - 1)
        if checksum != self._checksum:
            raise SettingError(
                f"{path} is from a run with another corpus, tokenizer or starting model; "
                f"use the same ones to resume, {_CURE}"
            )
        matrices = (saved.parts.table.matrix, saved.parts.output)
        is_over = epoch == job.settings.epochs
        words = self._lexicon.listed if is_over else self._lexicon.vocab
        targets = (job.inputs.values, job.outputs.values[: len(words)])
        for source, target in zip(matrices, targets, strict=True):
            if source is None or source.shape != target.shape:
                raise FormatError(f"{path} is inconsistent: a matrix has the wrong shape; {_CURE}")
            target[:] = source
        if not is_over:
            return position
        # The matrices are recentered already.
        result = replace(self._lexicon, recentering=np.zeros((1, saved.dim))).result(job)
        result.parts.recentering = copy.copy(saved.parts.recentering)
        return result


def _open(path: str) -> Vectors | None:
    if not os.path.exists(path):
        return None
    saved = Vectors.load(path) if detect(path) == "subword" else None
    if saved is None or "checkpoint" not in saved.settings:
        raise FormatError(f"{path} exists and is not a checkpoint; name another file")
    return saved


def _checksum(job: TrainingJob) -> int:
    """Of the corpus and the subwords, and of the outputs, which tell starting models apart."""
    table, checksum = job.table, 0
    arrays = (job.corpus.ids, job.corpus.offsets, job.counts, table.offsets, table.rows)
    for array in (*arrays, table.row_ids, table.row_index, job.outputs.padded.ravel()):
        for block in blocks(len(array), 2**20):
            checksum = zlib.crc32(np.ascontiguousarray(array[block]).data, checksum)
            job.corpus.release()
    return checksum
