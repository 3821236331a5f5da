"""Training word vectors: from nothing, or further from vectors that exist."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from subword._util.checks import check_choice
from subword._util.files import StrPath, check_writable
from subword._util.progress import Progress
from subword._util.signatures import taking_options_of
from subword._util.threads import thread_count
from subword.corpus.reader import CorpusLike, as_corpus
from subword.errors import SettingError
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.charngram import CharNGram, CharNGramOptions
from subword.vectors.training.checkpoints import Checkpoint, Position, without_checkpoint
from subword.vectors.training.compiled import CompiledBackend
from subword.vectors.training.epochs import EpochLoop, EpochReport
from subword.vectors.training.further import further_settings, prepare_further
from subword.vectors.training.job import Backend, TrainingJob
from subword.vectors.training.preparation import Lexicon, prepare, word_splitting
from subword.vectors.training.settings import TrainingSettings
from subword.vectors.vectors import Vectors
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.torch.devices import Device

BACKENDS = (None, "compiled", "torch", "triton")
_FASTTEXT_NGRAMS = {"min_n": 3, "max_n": 6, "buckets": 2_000_000}


@taking_options_of(TrainingSettings)
def train_vectors(
    corpus: CorpusLike,
    *,
    tokenizer: Tokenizer | None = None,
    min_n: int = 3,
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
    """Train vectors on a text with a sentence or a paragraph a line, with fastText's defaults.

    Options:
        tokenizer: cuts each word into subwords. Without one they are the word itself and its
            n-grams of `min_n` to `max_n` characters, hashed into `buckets`.
        subwords: False trains whole words only, as word2vec does.
        combine: a word's vector is the "mean" or the "sum" of its subwords' vectors.
        model: "skipgram" or "cbow".
        dim, window, epochs, negatives: the size of a vector, the farthest context word, the passes
            over the text, and the noise words for each prediction.
        min_count: rarer words are left out. `max_words` caps the words held while counting.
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
    chosen = TrainingSettings(**settings)
    ngrams = {"min_n": min_n, "max_n": max_n, "buckets": buckets}
    tokenizer_for = _tokenizer_maker(tokenizer, chosen.subwords, ngrams)
    run = _Run(thread_count(threads), device, backend, checkpoint, on_epoch, progress)
    text = without_checkpoint(as_corpus(corpus, encoding=encoding, field=field), checkpoint)
    splitting = word_splitting(tokenizer)
    return run.train(*prepare(text, chosen, splitting, tokenizer_for, run.threads, progress))


def train_further(
    vectors: Vectors,
    corpus: CorpusLike,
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
    are the ones that `vectors` were trained with. The subwords, `dim` and `combine` can't change.
    """
    if not isinstance(vectors, Vectors):
        raise TypeError(f"vectors must be Vectors, not {type(vectors).__name__}; use Vectors.load")
    _check_names("train_further", settings)
    chosen = further_settings(vectors.parts, settings)
    run = _Run(thread_count(threads), device, backend, checkpoint, on_epoch, progress)
    text = without_checkpoint(as_corpus(corpus, encoding=encoding, field=field), checkpoint)
    return run.train(*prepare_further(vectors.parts, text, chosen, run.threads, progress))


def _check_names(function: str, settings: dict[str, Any]) -> None:
    for name in settings:
        if name not in asdict(TrainingSettings()):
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

    def train(self, lexicon: Lexicon, job: TrainingJob) -> Vectors:
        checkpoint = None if self.checkpoint is None else Checkpoint(self.checkpoint, lexicon, job)
        start = Position() if checkpoint is None else checkpoint.restore()
        loop = EpochLoop(lexicon, job, self._backend_for(job), checkpoint)
        return loop.run(start, self.progress, self.on_epoch)

    def _backend_for(self, job: TrainingJob) -> Backend:
        if self._is_compiled:
            return CompiledBackend(job, self.threads)
        from subword.torch.training.backend import TensorBackend

        return TensorBackend(job, self.device, self.backend, self.threads)


def _tokenizer_maker(
    tokenizer: Tokenizer | None, subwords: bool, ngrams: dict[str, Any]
) -> Callable[[Vocab], Tokenizer | None]:
    """The default tokenizer holds the vocabulary, so it can only be made after counting."""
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
        return lambda vocab: CharNGram(vocab, **ngrams)
    if ngrams != _FASTTEXT_NGRAMS:
        other = "a tokenizer" if subwords else "subwords=False"
        raise SettingError(f"min_n, max_n and buckets have no use with {other}; leave them out")
    snapshot = copy.copy(tokenizer)
    return lambda vocab: snapshot
