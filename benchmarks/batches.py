"""An epoch of skip-gram batches from the Penn Treebank, beside the textbook's way of making it."""

import random
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.corpora import Unavailable, data_path
from benchmarks.harness import THREADS, Clock, Contender, Details, Job

BATCH_SIZE = 512
PLAIN_TWIN = "tests.reference.skipgram"


def jobs() -> list[Job]:
    return [
        Job("ptb-arrays", "PTB, from the file to an epoch of arrays with subwords", _arrays),
        Job("ptb-tensors", "An epoch of PTB tensors on the CPU", partial(_tensors, "cpu")),
        Job("ptb-cuda", "An epoch of PTB tensors on a CUDA card", partial(_tensors, "cuda")),
    ]


def _arrays() -> list[Contender]:
    path = {"path": data_path("ptb/ptb.train.txt")}
    return [
        Contender("subword", our_arrays, path, role="ours"),
        Contender("plain Python", plain_arrays, path),
    ]


def _tensors(device: str) -> list[Contender]:
    from subword.errors import SubwordError
    from subword.torch.devices import resolve_device

    try:
        resolve_device(device)
    except SubwordError as error:
        raise Unavailable(str(error)) from None
    given = {"path": data_path("ptb/ptb.train.txt"), "device": device}
    other = "torch" if device == "cpu" else "compiled"
    return [
        Contender("subword", our_tensors, given, role="ours"),
        Contender(
            f"subword, backend={other}",
            our_tensors,
            {**given, "backend": other},
            role="ours",
            max_runs=1,
        ),
        Contender("lists and a DataLoader", book_tensors, given),
    ]


def our_arrays(clock: Clock, path: str) -> Details:
    from subword.skipgram import SkipGramData

    with clock:
        return _consume(SkipGramData(path, threads=THREADS).batches(BATCH_SIZE))


def plain_arrays(clock: Clock, path: str) -> Details:
    plain = import_module(PLAIN_TWIN)

    with clock:
        return _consume(plain.epoch(path, BATCH_SIZE, random.Random(0)))


def our_tensors(clock: Clock, path: str, device: str, backend: str | None = None) -> Details:
    from subword.skipgram import SkipGramData, SkipGramLoader

    _wait_for(device)
    if device == "cuda":
        # CUDA loads each kernel at its first use, a cost of the process and not of an epoch.
        _consume(SkipGramLoader(SkipGramData(path), BATCH_SIZE, device=device, backend=backend))
    with clock:
        data = SkipGramData(path, threads=THREADS)
        details = _consume(SkipGramLoader(data, BATCH_SIZE, device=device, backend=backend))
        _wait_for(device)
    return details


def book_tensors(clock: Clock, path: str, device: str) -> Details:
    """With no subword lists, which the book lacks, and a worker for each thread, as it has."""
    import torch

    plain = import_module(PLAIN_TWIN)

    def collate(triples: list[Any]) -> list[torch.Tensor]:
        return [torch.tensor(part) for part in plain.batchify(triples)]

    _wait_for(device)
    with clock:
        sentences = plain.read_sentences(path)
        words, counts = plain.vocabulary(sentences, 10)
        triples = plain.examples(plain.to_ids(sentences, words), counts, random.Random(0))
        loader = torch.utils.data.DataLoader(
            triples,
            BATCH_SIZE,
            shuffle=True,
            collate_fn=collate,
            num_workers=THREADS,
            multiprocessing_context="fork",
        )
        details = _consume([part.to(device) for part in batch] for batch in loader)
        _wait_for(device)
    return details


def _consume(batches: Iterable[Any]) -> Details:
    return {"centres": sum(len(batch[0]) for batch in batches)}


def _wait_for(device: str) -> None:
    import torch

    torch.zeros(1, device=device).item()
