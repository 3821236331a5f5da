"""Skip-gram batches as tensors: made by the kernel, or on the device in tensor operations."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from subword.skipgram.batches import Batch
from subword.skipgram.blocks import Centers, Span, read_flagged, read_spans
from subword.skipgram.sampler import CompiledSampler, Sampler, Share, Source
from subword.skipgram.sampling import no_noise_left
from subword.torch.batches.draws import DeviceNoise, count_centers, draw_centers
from subword.torch.devices import memory_errors

#: How many cells of rows are made at once. A card wants few launches, and a CPU its cache.
GROUP_CELLS = {"cuda": 1 << 22, "cpu": 1 << 17}
#: The corpus stays on a card if it takes no more than this share of the free memory.
RESIDENT_SHARE = 0.25
UPLOAD_WORDS = 1 << 22
CURE = "use a smaller batch_size or shuffle_buffer, or make batches with backend='compiled'"


class HostSampler(CompiledSampler):
    """The kernel's arrays as tensors, which on the CPU takes no copy."""

    def __init__(self, source: Source, device: torch.device) -> None:
        super().__init__(source)
        self._device = device

    def fill(self, centers: Centers, batch_size: int) -> Iterator[Batch]:
        for arrays in super().fill(centers, batch_size):
            batch = arrays.map(torch.from_numpy)
            if self._device.type == "cuda":
                batch = batch.pin_memory().to(self._device, non_blocking=True)
            yield batch


class DeviceSampler(Sampler):
    """Uploads the tables once, and the corpus too if it fits; otherwise streams it in blocks.

    The host waits for the device a few times a block, to learn sizes, and never for a batch.
    """

    xp = torch

    def __init__(self, source: Source, device: torch.device) -> None:
        super().__init__(source)
        self._device = device
        with memory_errors(device, CURE):
            upload = partial(torch.tensor, device=device)
            self._keep = upload(source.keep)
            self._noise = DeviceNoise(upload(source.noise.columns), upload(source.noise.bounds))
            self._subword_ids = upload(source.subwords.values)
            self._subword_starts = upload(source.subwords.offsets[:-1])
            self._subword_counts = upload(source.subwords.lengths)
            ids = source.corpus.ids
            self._resident = self._upload_corpus() if fits(ids.nbytes, device) else None

    def count_centers(self, epoch: int) -> int:
        with memory_errors(self._device, CURE):
            return super().count_centers(epoch)

    def batches(self, epoch: int, share: Share) -> Iterator[Batch]:
        with memory_errors(self._device, CURE):
            yield from super().batches(epoch, share)

    def blocks(self, plan: Iterable[list[Span]]) -> Iterator[Tensor]:
        words, margin = self._resident, self.source.margin
        if words is None:
            return stream_to(self._device, map(self.read_block, plan))
        return (
            torch.cat(read_spans(lambda start, stop: words[start:stop].clone(), spans, margin))
            for spans in plan
        )

    def draw(self, block: Tensor, key: int) -> Centers:
        return draw_centers(block, self._keep, self.source.window, key)

    def count(self, block: Tensor, key: int) -> int:
        return count_centers(block, self._keep, key)

    def fill(self, centers: Centers, batch_size: int) -> Iterator[Batch]:
        batch_size = min(batch_size, len(centers))
        ids = centers.words[centers.positions].long()
        sizes = torch.stack([centers.lefts + centers.rights, self._subword_counts[ids]])
        sizes = torch.nn.functional.pad(sizes, (0, -len(ids) % batch_size)).view(2, -1, batch_size)
        # The one copy to the host: every batch's longest row, and its number of subwords.
        longest, totals = torch.stack([sizes[0].amax(1), sizes[1].sum(1)]).tolist()
        per_context = 1 + self.source.negatives
        group = max(1, GROUP_CELLS[self._device.type] // (batch_size * max(longest) * per_context))
        for first in range(0, len(longest), group):
            own = slice(first * batch_size, (first + group) * batch_size)
            own_longest, own_totals = longest[first : first + group], totals[first : first + group]
            padded = self._rows(centers[own], max(own_longest))
            subwords, offsets = self._subwords(ids[own], sum(own_totals), batch_size)
            for words, rows, masks, labels, subword_ids, subword_offsets, contexts in zip(
                *(torch.split(tensor, batch_size) for tensor in (ids[own, None], *padded)),
                torch.split(subwords, own_totals),
                torch.split(offsets, batch_size),
                own_longest,
                strict=True,
            ):
                width = contexts * per_context
                if width < rows.shape[1]:
                    rows, masks, labels = (t[:, :width].contiguous() for t in (rows, masks, labels))
                batch = Batch(words, rows, masks, labels, subword_ids, subword_offsets)
                yield batch.marked(self.source.origin)

    def arange(self, start: int, stop: int, step: int = 1) -> Tensor:
        return torch.arange(start, stop, step, device=self._device)

    def _upload_corpus(self) -> Tensor:
        corpus = self.source.corpus
        words = torch.empty(len(corpus.ids), dtype=torch.int32, device=self._device)
        for start in range(0, len(words), UPLOAD_WORDS):
            # From one word earlier, since the first word read is flagged as starting a sentence.
            extra = min(start, 1)
            part: np.ndarray = read_flagged(corpus, start - extra, start + UPLOAD_WORDS)[extra:]
            words[start : start + len(part)].copy_(torch.from_numpy(part))
        return words

    def _rows(self, centers: Centers, longest: int) -> tuple[Tensor, Tensor, Tensor]:
        """contexts_negatives, masks and labels, for centres of at most `longest` contexts."""
        columns = self.arange(0, longest * (1 + self.source.negatives))
        lefts = centers.lefts[:, None]
        counts = lefts + centers.rights[:, None]
        labels = columns < counts
        masks = columns < counts * (1 + self.source.negatives)
        near = columns[:longest]
        places = centers.positions[:, None] - lefts + near + (near >= lefts)
        contexts = centers.words[places.clamp(max=len(centers.words) - 1)].long()
        contexts *= labels[:, :longest]

        noise, is_possible = self._noise.draw(contexts, centers.keys[:, None], columns - counts)
        # Asking makes the host wait, and only a tiny vocabulary can be covered.
        can_be_covered = self.source.negatives and len(self.source.keep) - 1 <= longest
        if can_be_covered and not is_possible.all():
            raise no_noise_left()
        rows = noise * (masks & ~labels)
        rows[:, :longest] += contexts
        return rows, masks.long(), labels.long()

    def _subwords(self, ids: Tensor, total: int, batch_size: int) -> tuple[Tensor, Tensor]:
        """The words' subwords end to end, and where each word's start within its own batch."""
        counts = self._subword_counts[ids]
        starts = counts.cumsum(0) - counts
        # Given the size, PyTorch need not fetch it from the device.
        places = (self._subword_starts[ids] - starts).repeat_interleave(counts, output_size=total)
        firsts = self.arange(0, len(ids)) // batch_size * batch_size
        return self._subword_ids[places + self.arange(0, total)], starts - starts[firsts]


def fits(size: int, device: torch.device) -> bool:
    """Whether to keep `size` bytes on the device. The CPU has the corpus at hand already."""
    return device.type == "cuda" and size <= RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]


def stream_to(device: torch.device, arrays: Iterable[np.ndarray]) -> Iterator[Tensor]:
    """On a card, the next array is in flight from pinned memory, on a stream of its own."""
    if device.type != "cuda":
        yield from map(torch.from_numpy, arrays)
        return
    copier = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
    in_flight = None
    for array in arrays:
        with torch.cuda.stream(copier):
            # PyTorch does not reuse the pinned memory until the copy has ended.
            sent = torch.from_numpy(array).pin_memory().to(device, non_blocking=True)
        following = sent, copier.record_event()
        if in_flight is not None:
            yield _received(*in_flight)
        in_flight = following
    if in_flight is not None:
        yield _received(*in_flight)


def _received(tensor: Tensor, arrival: torch.cuda.Event) -> Tensor:
    user = torch.cuda.current_stream(tensor.device)
    # The card waits, and the host does not.
    user.wait_event(arrival)
    # Or the copier could be given this memory again while queued work still reads it.
    tensor.record_stream(user)
    return tensor
