"""Skip-gram examples from any corpus, with each centre's subwords under any tokenizer."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._util.checks import Sealed, check_choice, check_int, check_seed
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts
from subword.corpus.reader import CorpusLike, as_corpus
from subword.errors import InputError
from subword.ragged import Ragged
from subword.skipgram.batches import Batch, tokenizer_checksum, vocab_checksum
from subword.skipgram.blocks import KEEP_BITS
from subword.skipgram.indexing import WHITESPACE, count_vocab, index_corpus
from subword.skipgram.sampler import CompiledSampler, Sampler, Share, Source, check_noise_is_left
from subword.skipgram.sampling import (
    NoiseTable,
    keep_probabilities,
    noise_probabilities,
    warn_if_few_are_kept,
)
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.charngram import CharNGram
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.torch.devices import Device

MAX_WINDOW = MAX_NEGATIVES = 1000
MAX_SHUFFLE_BUFFER = 2**25
#: However few words survive subsampling, a block reads at most this many for each centre.
MAX_WORDS_PER_CENTER = 16
#: With subsampling, a span's margin is this many windows wide, so that a window's worth survives.
MARGIN_WINDOWS = 64


class SkipGramData(Sealed):
    """A corpus, ready to be drawn from. A line is a sentence, and words end at whitespace.

    `corpus` is a path, folder, glob, URL, a list of them, or a `subword.corpus.Corpus`. Words seen
    fewer than `min_count` times are dropped. Each occurrence of the others is kept with
    probability sqrt(subsample / its word's share). A centre has a radius from 1 to `window`, and
    `negatives` noise words for each context, drawn in proportion to count**noise_exponent.

    `tokenizer` is by default a `CharNGram` of the kept words. An epoch is shuffled whole up to
    `shuffle_buffer` centres, and beyond that in blocks of about that many.

    >>> from subword.corpus import Corpus
    >>> data = SkipGramData(Corpus.from_texts(["a b c", "a d"]), min_count=1, subsample=None)
    >>> list(data.vocab), [len(batch.centers) for batch in data.batches(3)]
    (['<unk>', 'a', 'b', 'c', 'd'], [3, 2])
    """

    _set_once = ("settings",)

    def __init__(
        self,
        corpus: CorpusLike,
        *,
        tokenizer: Tokenizer | None = None,
        min_count: int = 10,
        window: int = 5,
        negatives: int = 5,
        subsample: float | None = 1e-4,
        noise_exponent: float = 0.75,
        seed: int = 0,
        shuffle_buffer: int = 1_000_000,
        encoding: str = "utf-8",
        field: str | None = None,
        threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        if tokenizer is not None and not isinstance(tokenizer, Tokenizer):
            raise TypeError(
                f"tokenizer must be one of subword's, not {type(tokenizer).__name__}; "
                "subword.load opens one from a file"
            )
        window = check_int("window", window, minimum=1, maximum=MAX_WINDOW)
        negatives = check_int("negatives", negatives, maximum=MAX_NEGATIVES)
        seed = check_seed(seed)
        buffer = check_int("shuffle_buffer", shuffle_buffer, minimum=1, maximum=MAX_SHUFFLE_BUFFER)
        check_int("min_count", min_count, maximum=2**63 - 1)
        # Tables of one word, so that a bad setting is refused before the corpus is read.
        keep_probabilities([1], subsample)
        noise_probabilities([1], noise_exponent)

        with as_corpus(corpus, encoding=encoding, field=field).rereadable() as text:
            self._vocab, _ = count_vocab(text, min_count, threads=threads, progress=progress)
            words = list(self._vocab)[1:]
            if len(words) < 2:
                raise InputError(
                    f"only one word of {text.name} is seen {min_count:,} times or more, which "
                    "leaves none to draw as noise; use more text or a lower min_count"
                )
            indexed = index_corpus(
                text, words, WHITESPACE, threads=threads, progress=progress, first_id=1
            )
        if len(indexed.offsets) > len(indexed.ids):
            raise InputError(
                f"no line of {text.name} has two words of the vocabulary, so no word has a "
                "context; put a whole sentence on each line, or lower min_count"
            )

        counts = np.concatenate([[0], self._vocab.counts[1:]])
        keep = keep_probabilities(counts, subsample)
        kept_share = max(float(keep @ counts / counts.sum()), 1 / MAX_WORDS_PER_CENTER)
        if tokenizer is None:
            kept = dict(zip(words, counts[1:].tolist(), strict=True))
            tokenizer = CharNGram.train_from_counts(WordCounts.from_mapping(kept, WHITESPACE))
        self._tokenizer = copy.copy(tokenizer)
        subwords = self._tokenizer.encode_batch(list(self._vocab), threads=threads)
        self._source = Source(
            corpus=indexed,
            keep=np.ceil(keep * 2**KEEP_BITS).astype(np.int64),
            noise=NoiseTable.from_counts(counts, noise_exponent),
            subwords=Ragged(subwords.values.astype(np.int64), subwords.offsets),
            window=window,
            negatives=negatives,
            seed=seed,
            block_length=int(buffer / kept_share),
            margin=window if subsample is None else window * MARGIN_WINDOWS,
            origin=(vocab_checksum(self._vocab), tokenizer_checksum(self._tokenizer)),
        )
        self.settings = {
            "seed": seed,
            "window": window,
            "negatives": negatives,
            "subsample": None if subsample is None else float(subsample),
            "noise_exponent": float(noise_exponent),
            "shuffle_buffer": buffer,
            "word_counts": hashlib.sha256(counts.astype("<i8").tobytes()).hexdigest()[:16],
        }
        self._samplers: dict[str, Sampler] = {}
        check_noise_is_left(self._source)
        warn_if_few_are_kept(counts, keep, "subsample")

    @property
    def vocab(self) -> Vocab:
        """The words by falling count, after `<unk>`. Its id, 0, appears only as padding."""
        return self._vocab

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer that the subword ids are from, as it was when this object was made."""
        return copy.copy(self._tokenizer)

    def batches(
        self,
        batch_size: int,
        *,
        epoch: int = 0,
        device: Device | None = None,
        backend: str | None = None,
        rank: int = 0,
        world_size: int = 1,
        start: int = 0,
    ) -> Epoch:
        """One epoch: NumPy arrays, or with `device` tensors. Each `epoch` is drawn afresh.

        `backend` is "compiled", the default on the CPU, or "torch", the default on a card. They
        give the same batches. Each of `world_size` ranks gets its own examples, in the same number
        of batches. `start` skips that many batches without making them.
        """
        share = Share.checked(batch_size, rank, world_size, start)
        return Epoch(self.sampler(device, backend), check_int("epoch", epoch), share)

    def __repr__(self) -> str:
        words, distinct = len(self._source.corpus.ids), len(self._vocab) - 1
        names = ("window", "negatives", "subsample")
        settings = ", ".join(f"{name}={self.settings[name]}" for name in names)
        return f"SkipGramData({words:,} words, {distinct:,} distinct, {settings})"

    def __getstate__(self) -> dict[str, Any]:
        # What is on a device is uploaded again where it is next needed.
        return {**self.__dict__, "_samplers": {}}

    def sampler(self, device: Device | None, backend: str | None) -> Sampler:
        check_choice("backend", backend, (None, "compiled", "torch"))
        if device is None and backend != "torch":
            return CompiledSampler(self._source)
        from subword.torch.devices import resolve_device

        found = resolve_device("cpu" if device is None else device)
        from subword.torch.batches.sampler import DeviceSampler, HostSampler

        if backend == "compiled" or (backend is None and found.type == "cpu"):
            return HostSampler(self._source, found)
        if str(found) not in self._samplers:
            self._samplers[str(found)] = DeviceSampler(self._source, found)
        return self._samplers[str(found)]


class Epoch(Iterator[Batch]):
    """An iterator over one epoch's batches. Its `len` is how many it gives in all."""

    def __init__(self, sampler: Sampler, epoch: int, share: Share) -> None:
        self._sampler, self._epoch, self._share = sampler, epoch, share
        self._batches = sampler.batches(epoch, share)
        self._length: int | None = None
        self._given = 0

    def __next__(self) -> Batch:
        batch = next(self._batches)
        self._given += 1
        return batch

    def __repr__(self) -> str:
        batch = self._share.start + self._given
        return f"Epoch({self._epoch:,}, batches of {self._share.batch_size:,}, at batch {batch:,})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_batches"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        rest = replace(self._share, start=self._share.start + self._given)
        self._batches = self._sampler.batches(self._epoch, rest)

    def __len__(self) -> int:
        if self._length is None:
            steps = self._share.steps(self._sampler.count_centers(self._epoch))
            self._length = max(0, steps - self._share.start)
        return self._length
