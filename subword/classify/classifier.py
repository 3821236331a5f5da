"""A text classifier: one of ours, or one of fastText's."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._kernels.base.texts import Texts
from subword._util.checks import Sealed, check_float, check_int, check_text, check_texts
from subword._util.files import StrPath, check_spares_models
from subword._util.threads import ordered_map, thread_count
from subword.classify.model import LABEL_PREFIX, Label, Model, listed
from subword.classify.storage import read_model, write_model
from subword.errors import FormatError, InputError, SettingError

if TYPE_CHECKING:
    from subword.classify.evaluation import Evaluation

#: The bytes of text that a thread takes at once, with each text's own work as a few more.
_PART, _PER_TEXT = 1 << 17, 32
# More than a saved file's header takes.
_HEADER = 1024


class Classifier(Sealed):
    """Gives texts their labels. `train_classifier` and `Classifier.load` make these."""

    def __init__(self, model: Model, settings: Mapping[str, Any]) -> None:
        self._model, self._settings = model, dict(settings)
        self._predictor, self._label_count = model.predictor(), len(model.labels)

    def __reduce__(self) -> tuple[Any, ...]:
        return Classifier, (self._model, self._settings)

    def __repr__(self) -> str:
        return f"Classifier({self._label_count:,} labels, {self._model.KIND})"

    @property
    def labels(self) -> list[Label]:
        """Commonest first, and without fastText's `__label__`."""
        return list(self._model.labels)

    @property
    def settings(self) -> dict[str, Any]:
        """How it was trained, and how it did on the texts that were held out."""
        return dict(self._settings)

    @property
    def calibration_error(self) -> float | None:
        """On held-out texts, the mean gap between the best label's probability and how often it
        is right. None for fastText's models, and after training on under 20 distinct texts.
        """
        return self._settings.get("calibration_error")

    def predict(self, text: str, k: int = 1, threshold: float = 0.0) -> list[tuple[Label, float]]:
        """The best `k` labels (all with -1) of a probability of at least `threshold`."""
        # The usual arguments skip the checks, which would take as long as a short text does.
        if not (type(k) is int and 0 < k <= self._label_count):
            k = self._checked_k(k)
        if not (type(threshold) is float and 0 <= threshold <= 1):
            threshold = check_float("threshold", threshold, maximum=1)
        if not isinstance(text, str):
            raise TypeError(
                f"text must be a str, not {type(text).__name__}; for several, use predict_batch"
            )
        try:
            return self._predictor.predict(text, k, threshold)
        except (UnicodeError, ArithmeticError):
            check_text("the text", text)
            raise _not_finite() from None

    def predict_batch(
        self,
        texts: Iterable[str],
        k: int = 1,
        threshold: float = 0.0,
        *,
        threads: int | None = None,
    ) -> list[list[tuple[Label, float]]]:
        """`predict`'s list for each text."""
        k, threshold = self._checked_k(k), check_float("threshold", threshold, maximum=1)
        batch = Texts(listed("texts", texts))
        work = batch.ends + _PER_TEXT * np.arange(len(batch))
        bounds = [0, *(np.flatnonzero(np.diff(work // _PART)) + 1).tolist(), len(batch)]
        parts = [slice(*pair) for pair in pairwise(bounds)]
        predict = partial(self._predictor.predict_all, batch, k=k, threshold=threshold)
        try:
            found = ordered_map(predict, parts, min(thread_count(threads), len(parts)))
            return list(chain.from_iterable(found))
        except (UnicodeError, ArithmeticError):
            check_texts("texts", batch.strings)
            raise _not_finite() from None

    def evaluate(
        self,
        data: Any,
        k: int = 1,
        threshold: float = 0.0,
        *,
        labels: Iterable[Any] | None = None,
        field: str | None = None,
        label_field: str | None = None,
        label_separator: str | None = None,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> Evaluation:
        """Score the predictions for labelled texts, given as `train_classifier` takes them.

        A label that the classifier does not have is missed, and so counts against it.
        """
        from subword.classify.evaluation import evaluate
        from subword.classify.examples import Examples

        predict = partial(self.predict_batch, k=k, threshold=threshold, threads=threads)
        predict([])
        examples = Examples(data, labels, field, label_field, label_separator, encoding)
        return evaluate(predict, self._model.labels, examples)

    def explain(self, text: str, *, label: Label | None = None) -> list[tuple[str, float]]:
        """The words that speak for `label`, or for the best one, with shares that add up to 1.

        A word has its own features, and half of those that it shares with a neighbour.
        """
        best = self.predict(text)
        if label is None and not best:
            return []
        direction = self._model.direction(self._id_of(best[0][0] if label is None else label))
        words = self._model.words(text)
        spans = [
            " ".join(words[max(0, place + start) : place + end])
            for place in range(len(words))
            for start, end in [(-2, 1), (-2, 0), (0, 3), (1, 3)]
        ]
        added = self._predictor.reach(spans, direction).reshape(-1, 4) @ [0.5, -0.5, 0.5, -0.5]
        reaches = defaultdict(list)
        for word, reach in zip(words, added.tolist(), strict=True):
            reaches[word].append(reach)
        weights = {word: self._model.word_weight(each) for word, each in reaches.items()}
        # Rounding leaves a trace for a word that has no feature.
        weights = {word: weight for word, weight in weights.items() if weight > 1e-4}
        whole = sum(weights.values())
        return sorted(((word, each / whole) for word, each in weights.items()), key=lambda x: -x[1])

    def quantize(self, *, megabytes: float = 4.9) -> Classifier:
        """A copy with the weights that matter most, a byte each, that saves in `megabytes`."""
        size = int(1e6 * check_float("megabytes", megabytes, maximum=1e6, above=True))
        size -= _HEADER + len(json.dumps([self._settings, self._model.labels]))
        if size < _HEADER:
            raise SettingError(f"megabytes= (--megabytes) of {megabytes} is too few; give more")
        try:
            return Classifier(self._model.quantized(size), self._settings)
        except ArithmeticError:
            raise _not_finite() from None

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write one safetensors file of our own, whatever its name.

        It replaces a file of a model with weights only with `overwrite`.
        """
        check_spares_models(path, overwrite=overwrite)
        write_model(path, self._model, self._settings)

    @classmethod
    def load(cls, path: StrPath) -> Classifier:
        """Open our own file, or fastText's supervised `.bin` or `.ftz`. Any may be compressed."""
        return cls(*read_model(path))

    def _checked_k(self, k: int) -> int:
        if check_int("k", k, minimum=-1) == 0:
            raise SettingError("k= (-k) must be at least 1, or -1 for every label")
        return self._label_count if k < 0 else min(int(k), self._label_count)

    def _id_of(self, label: Label) -> int:
        names = list(map(str, self._model.labels))
        if (name := str(label).removeprefix(LABEL_PREFIX)) not in names:
            some = ", ".join(map(repr, names[:10]))
            raise InputError(f"the classifier has no label {label!r}; give one such as {some}")
        return names.index(name)


def _not_finite() -> FormatError:
    return FormatError(
        "the classifier's weights are not finite: it is damaged or its training diverged; get a "
        "whole copy, or train it again"
    )
