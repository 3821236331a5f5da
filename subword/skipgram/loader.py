"""Epoch after epoch, from where the last run stopped."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from subword._util.checks import Sealed, check_int
from subword._util.documents import check_header, inconsistencies
from subword.errors import SettingError
from subword.skipgram.batches import Batch
from subword.skipgram.data import Epoch, SkipGramData

if TYPE_CHECKING:
    from subword.torch.devices import Device

FORMAT, VERSION = "subword-loader-state", 1


class SkipGramLoader(Sealed):
    """Batches of `data`, with a new epoch for each pass. `len` is the length of the next pass.

    Batches are tensors on `device`, or with None NumPy arrays. With a device, `rank` and
    `world_size` are by default those of the process group, or of torchrun.
    """

    def __init__(
        self,
        data: SkipGramData,
        batch_size: int,
        *,
        device: Device | None = "cpu",
        backend: str | None = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if not isinstance(data, SkipGramData):
            raise TypeError(f"data must be a SkipGramData, not {type(data).__name__}")
        if (rank is None) != (world_size is None):
            raise SettingError("rank and world_size go together; give both or neither")
        self._data, self._batch_size = data, check_int("batch_size", batch_size, minimum=1)
        self._device, self._backend = device, backend
        self._given_shard = None if rank is None or world_size is None else (rank, world_size)
        # Each is an epoch and a number of batches: where the next pass starts, and how far the
        # latest has come.
        self._next = self._reached = (0, 0)
        self._lengths: dict[tuple[int, ...], int] = {}
        self._pass()  # refuses bad settings now

    @property
    def data(self) -> SkipGramData:
        return self._data

    @property
    def batch_size(self) -> int:
        return self._batch_size

    def __len__(self) -> int:
        # Counting takes a pass over the corpus, and training loops ask at every step.
        key = (*self._next, *self._shard())
        if key not in self._lengths:
            self._lengths = {key: len(self._pass())}
        return self._lengths[key]

    def __iter__(self) -> Iterator[Batch]:
        batches = self._pass()
        epoch, start = self._reached = self._next
        self._next = (epoch + 1, 0)
        return self._tracked(batches, epoch, start)

    def __repr__(self) -> str:
        epoch, batches = self._reached
        form = "NumPy arrays" if self._device is None else f"tensors on {self._device}"
        return (
            f"SkipGramLoader(batches of {self._batch_size:,} as {form}, at epoch {epoch:,}, "
            f"batch {batches:,}, of {self._data!r})"
        )

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass this epoch. One that was loaded half done is still resumed."""
        if check_int("epoch", epoch) != self._next[0]:
            self._next = (int(epoch), 0)
        self._reached = self._next

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch given out, in plain values that JSON can hold."""
        epoch, batches = self._reached
        header = {"format": FORMAT, "version": VERSION}
        return {**header, "epoch": epoch, "batches": batches, **self._settings()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass go on from that place. Any rank's state serves every rank."""
        if not isinstance(state, Mapping):
            raise TypeError(f"state must be a dict from state_dict(), not {type(state).__name__}")
        check_header(dict(state), FORMAT, VERSION, "the state")
        with inconsistencies("the state"):
            saved = {name: state[name] for name in self._settings()}
            place = (check_int("epoch", state["epoch"]), check_int("batches", state["batches"]))
        for name, value in self._settings().items():
            if saved[name] != value:
                raise SettingError(
                    f"the state was saved with {name} {saved[name]!r}, and this loader has "
                    f"{value!r}; make it from the same corpus and settings, or use set_epoch"
                )
        self._next = self._reached = place

    def _pass(self) -> Epoch:
        epoch, start = self._next
        rank, world_size = self._shard()
        return self._data.batches(
            self._batch_size,
            epoch=epoch,
            device=self._device,
            backend=self._backend,
            rank=rank,
            world_size=world_size,
            start=start,
        )

    def _tracked(self, batches: Epoch, epoch: int, start: int) -> Iterator[Batch]:
        for done, batch in enumerate(batches, start + 1):
            self._reached = (epoch, done)
            yield batch
        self._reached = (epoch + 1, 0)

    def _shard(self) -> tuple[int, int]:
        if self._given_shard is not None or self._device is None:
            return self._given_shard or (0, 1)
        from subword.torch.devices import current_shard

        return current_shard()

    def _settings(self) -> dict[str, Any]:
        """All that decides which examples come after a given place."""
        shape = {"batch_size": self._batch_size, "world_size": int(self._shard()[1])}
        return {**shape, **self._data.settings}
