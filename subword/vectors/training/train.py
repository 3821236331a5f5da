"""Training word vectors: from nothing, or further from vectors that exist."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from subword._util.checks import check_choice
from subword._util.files import StrPath, check_writable
from subword._util.progress import Progress
from subword._util.signatures import taking_options_of
from subword._util.threads import thread_count
from subword.errors import SettingError
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.charngram import CharNGram, CharNGramOptions
from subword.vectors.training.checkpoints import (
    Checkpoint,
    Position,
    resumed_min_n,
    resumed_settings,
    without_checkpoint,
)
from subword.vectors.training.compiled import CompiledBackend
from subword.vectors.training.defaults import given_settings, shortest_ngram
from subword.vectors.training.epochs import EpochLoop, EpochReport
from subword.vectors.training.further import further_settings, prepare_further
from subword.vectors.training.job import Backend, TrainingJob
from subword.vectors.training.preparation import Lexicon, prepare
from subword.vectors.training.reading import Sentences, Text
from subword.vectors.training.settings import SETTING_NAMES, TrainingSettings
from subword.vectors.vectors import Vectors
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.torch.devices import Device

BACKENDS = (None, "compiled", "torch", "triton")
_FASTTEXT_NGRAMS = {"min_n": 3, "max_n": 6, "buckets": 2_000_000}


@taking_options_of(TrainingSettings)
def train_vectors(
    corpus: Sentences,
    *,
    epochs: int | None = None,
    subsample: float | str | None = "auto",
    lr: float | None = None,
    window: int | None = None,
    min_count: int | None = None,
    punctuation: str = "split",
    recenter: bool = True,
    tokenizer: Tokenizer | None = None,
    min_n: int | None = None,
    max_n: int = 6,
    buckets: int = 2_000_000,
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    device: Device = "cpu",
    backend: str | None = None,
    checkpoint: StrPath | None = None,
    on_epoch: Callable[[EpochReport], object] | None = None,
    progress: Progress = False,
    **settings: Any,
) -> Vectors:
    """Train vectors on a text with a sentence or a paragraph a line, or on lists of tokens.

    Left out, `epochs`, `subsample`, `lr`, `window`, `min_n` and `ngram_min_count` follow the size
    of the text, and the result's `settings` say what was chosen.

    Options:
        punctuation: "split" sets it apart from the edges of words, here and in queries; "keep" is
            fastText's way. `lowercase` folds case, likewise.
        tokenizer: cuts each word into subwords. Without one they are the word itself and its
            n-grams of `min_n` to `max_n` characters, hashed into `buckets`.
        subwords: False trains whole words only, as word2vec does.
        combine: a word's vector is the "mean" or the "sum" of its subwords' vectors.
        model: "skipgram" or "cbow".
        dim, window, epochs, negatives: the size of a vector, the farthest context word, the passes
            over the text, and the noise words for each prediction.
        min_count: rarer words are left out; by default 5. `max_words` caps the words held while
            counting.
        ngram_min_count: words as common as this still train their subwords, though not listed.
        recenter: shorten the direction that all words share, if it makes them all alike.
        lr: the first learning rate. It falls evenly to zero.
        subsample: words more frequent than this are thinned out. None keeps them all.
        noise_exponent: noise words are drawn in proportion to their count to this power.
        seed: with `threads=1`, the same seed gives the same vectors.
        device, backend: "cuda" trains on a GPU, through PyTorch; `backend="torch"` runs that
            trainer on any device.
        checkpoint: a file that is saved as training goes. If it exists, training resumes from it.
        on_epoch: called with an EpochReport after each epoch.
    """
    _check_names("train_vectors", settings)
    settings |= {"epochs": epochs, "subsample": subsample, "lr": lr, "window": window}
    settings |= {"min_count": min_count, "punctuation": punctuation, "recenter": recenter}
    given = given_settings(settings)
    subwords = TrainingSettings(**given).subwords
    ngrams = {"min_n": 3 if min_n is None else min_n, "max_n": max_n, "buckets": buckets}
    _check_subwords(tokenizer, subwords, ngrams)
    run = _Run(thread_count(threads), device, backend, checkpoint, on_epoch, progress)
    text, given = run.text(corpus, encoding, field), resumed_settings(checkpoint, given)
    snapshot, shortest = copy.copy(tokenizer), resumed_min_n(checkpoint) if min_n is None else min_n

    def tokenizer_for(vocab: Vocab, total: int) -> Tokenizer | None:
        """The default tokenizer holds the vocabulary, so it can only be made after counting."""
        if tokenizer is not None or not subwords:
            return snapshot
        chosen = shortest_ngram(vocab, total, max_n) if shortest is None else shortest
        return CharNGram(vocab, min_n=min(chosen, max_n), max_n=max_n, buckets=buckets)

    return run.train(*prepare(text, given, snapshot, tokenizer_for, run.threads, progress))


def train_further(
    vectors: Vectors,
    corpus: Sentences,
    *,
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    device: Device = "cpu",
    backend: str | None = None,
    checkpoint: StrPath | None = None,
    on_epoch: Callable[[EpochReport], object] | None = None,
    progress: Progress = False,
    **settings: Any,
) -> Vectors:
    """New vectors that start from `vectors`, learn from `corpus`, and know its words too.

    The options are those of `train_vectors`. Settings that are left out, such as `lr` and `epochs`,
    are the ones that `vectors` were trained with. The subwords, `dim`, `combine`, `punctuation`
    and `lowercase` can't change. Vectors from a `.vec` get n-grams, as with fastText's
    `-pretrainedVectors`, and settings that follow the text.
    """
    if not isinstance(vectors, Vectors):
        raise TypeError(f"vectors must be Vectors, not {type(vectors).__name__}; use Vectors.load")
    _check_names("train_further", settings)
    given = further_settings(vectors.parts, settings)
    TrainingSettings(**given)
    run = _Run(thread_count(threads), device, backend, checkpoint, on_epoch, progress)
    text, given = run.text(corpus, encoding, field), resumed_settings(checkpoint, given)
    return run.train(*prepare_further(vectors.parts, text, given, run.threads, progress))


def _check_names(function: str, settings: dict[str, Any]) -> None:
    for name in settings:
        if name not in SETTING_NAMES:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


@dataclass(frozen=True)
class _Run:
    """Where training runs and whom it tells. These are checked before the corpus is read."""

    threads: int
    device: Device
    backend: str | None
    checkpoint: StrPath | None
    on_epoch: Callable[[EpochReport], object] | None
    progress: Progress

    def __post_init__(self) -> None:
        check_choice("backend", self.backend, BACKENDS)
        if self.backend == "compiled" and str(self.device) != "cpu":
            raise SettingError(
                "backend='compiled' runs on the CPU only; leave out backend or device"
            )
        if not self._is_compiled:
            from subword.torch.devices import require_torch, resolve_device

            if self.backend is not None:
                require_torch(f"backend={self.backend!r}")
            device = resolve_device(self.device)
            from subword.torch.training.backend import step_for

            step_for(device, self.backend)
        if self.checkpoint is not None:
            check_writable(self.checkpoint)
        if self.on_epoch is not None and not callable(self.on_epoch):
            raise TypeError(f"on_epoch must be a function, not {type(self.on_epoch).__name__}")

    @property
    def _is_compiled(self) -> bool:
        return self.backend in (None, "compiled") and str(self.device) == "cpu"

    def text(self, corpus: Sentences, encoding: str, field: str | None) -> Text:
        text = Text.of(corpus, encoding, field)
        return replace(text, corpus=without_checkpoint(text.corpus, self.checkpoint))

    def train(self, lexicon: Lexicon, job: TrainingJob) -> Vectors:
        checkpoint = None if self.checkpoint is None else Checkpoint(self.checkpoint, lexicon, job)
        start = Position() if checkpoint is None else checkpoint.restore()
        if isinstance(start, Vectors):
            return start
        loop = EpochLoop(lexicon, job, self._backend_for(job), checkpoint)
        return loop.run(start, self.progress, self.on_epoch)

    def _backend_for(self, job: TrainingJob) -> Backend:
        if self._is_compiled:
            return CompiledBackend(job, self.threads)
        from subword.torch.training.backend import TensorBackend

        return TensorBackend(job, self.device, self.backend, self.threads)


def _check_subwords(tokenizer: Tokenizer | None, subwords: bool, ngrams: dict[str, Any]) -> None:
    if not isinstance(tokenizer, Tokenizer | None):
        raise TypeError(
            f"tokenizer must be one of subword's, not {type(tokenizer).__name__}; use subword.load"
        )
    if tokenizer is not None and not subwords:
        raise SettingError("subwords=False trains whole words, with no tokenizer; leave one out")
    if tokenizer is None and subwords:
        if ngrams["buckets"] is None:
            raise SettingError("buckets must be a number; for exact n-grams, pass a CharNGram")
        CharNGramOptions(**ngrams)
    elif ngrams != _FASTTEXT_NGRAMS:
        other = "a tokenizer" if subwords else "subwords=False"
        raise SettingError(f"min_n, max_n and buckets have no use with {other}; leave them out")
