"""Training on a CUDA card, beside our CPU trainer on all of that machine's cores.

`python -m benchmarks.gpu` runs these jobs and the batches on a card. `tensor-quality` needs no
card: it shows on the CPU whether the tensor trainer scores as well as the compiled one.
"""

import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.corpora import CACHE, Unavailable
from benchmarks.harness import Clock, Contender, Details, Job
from benchmarks.vectors import english_scores, plain_words

EPOCHS = 5
QUALITY_WORDS = 2_000_000
MODELS = {"skipgram": "skip-gram", "cbow": "CBOW"}


def jobs() -> list[Job]:
    on_card = [
        Job(
            f"{model}-cuda",
            f"Train {title} vectors on all the English text, on a CUDA card",
            partial(_card_contenders, model),
            size=_million_words,
            unit="M words",
        )
        for model, title in MODELS.items()
    ]
    on_cpu = [
        Job(
            f"tensor-quality-{model}",
            f"The tensor trainer on the CPU: {title} on 2 million English words",
            partial(_cpu_contenders, model),
        )
        for model, title in MODELS.items()
    ]
    return on_card + on_cpu


def train(clock: Clock, path: str, model: str, device: str, backend: str) -> Details:
    """The time is the whole run's. The epochs' own speed leaves out counting and indexing."""
    from subword import train_vectors

    train = partial(train_vectors, path, model=model, device=device, backend=backend)
    if device == "cuda":
        # CUDA loads its kernels at first use, and Triton compiles once for each machine.
        train(epochs=1)
    reports: list = []
    with clock:
        vectors = train(epochs=EPOCHS, on_epoch=reports.append)
    return english_scores(vectors) | {"M words/s in epochs": reports[-1].words_per_second / 1e6}


def _card_contenders(model: str) -> list[Contender]:
    from subword.errors import SubwordError
    from subword.torch.devices import resolve_device

    try:
        resolve_device("cuda")
    except SubwordError as error:
        raise Unavailable(str(error)) from None
    path = plain_words("en")
    backends = ["torch", "triton"] if find_spec("triton") else ["torch"]
    return [
        *(
            Contender(
                f"cuda, {name}", train, _given(path, model, "cuda", name), "ours", threads=None
            )
            for name in backends
        ),
        Contender("cpu, compiled", train, _given(path, model, "cpu", "compiled"), threads=None),
    ]


def _cpu_contenders(model: str) -> list[Contender]:
    path = plain_words("en", QUALITY_WORDS)
    return [
        Contender("cpu, torch", train, _given(path, model, "cpu", "torch"), "ours", max_runs=1),
        Contender("cpu, compiled", train, _given(path, model, "cpu", "compiled")),
    ]


def _given(path: Path, model: str, device: str, backend: str) -> dict[str, object]:
    return {"path": path, "model": model, "device": device, "backend": backend}


def _million_words() -> float:
    with open(plain_words("en"), "rb") as file:
        return EPOCHS * sum(len(line.split()) for line in file) / 1e6


if __name__ == "__main__":
    from benchmarks.__main__ import main

    chosen = ["batches", "gpu", "--only", "*-cuda", "--json", str(CACHE / "gpu.json")]
    sys.exit(main([*chosen, *sys.argv[1:]]))
