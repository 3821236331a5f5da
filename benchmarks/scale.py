"""Time and peak memory on English Wikipedia and on ten times as much: the rate and the peak should
stay the same. Also on the same text as one line, and on text whose distinct words keep growing.

The corpora take about 4 GB in .cache/. Each contender runs once, since the large runs are long.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import cached, corpus
from benchmarks.harness import THREADS, Clock, Contender, Details, Job

TIMES = (1, 10)
WORD_CAP = 500_000
REPEATED = ("lines", "one line")


def jobs() -> list[Job]:
    table: list[tuple[str, str, Callable[..., Details | None], tuple[str, ...]]] = [
        ("count", "counting words", count, (*REPEATED, "growing")),
        ("count-capped", f"counting with max_words={WORD_CAP:,}", count_capped, ("growing",)),
        ("encode", "`subword encode --ids`", encode, (*REPEATED, "growing")),
        ("pack", "packing", pack, ("lines",)),
        ("batches", "an epoch of narrow skip-gram batches", batches, REPEATED),
        ("vectors", "an epoch of small word vectors", vectors, REPEATED),
    ]
    return [
        Job(f"scale-{name}", f"Scale: {title}", partial(_contenders, function, shapes))
        for name, title, function, shapes in table
    ]


def _contenders(
    function: Callable[..., Details | None], shapes: tuple[str, ...]
) -> list[Contender]:
    model = cached("scale.bpe.json", _train)
    return [
        Contender(
            f"{shape}, {times}x",
            function,
            {"path": (path := text_of(shape, times)), "model": model, "times": times},
            role="ours",
            max_runs=1,
            size=path.stat().st_size / 1e6,
        )
        for shape in shapes
        for times in TIMES
    ]


def count(clock: Clock, path: str, max_words: int | None = None, **_: Any) -> Details:
    from subword.corpus.counting import count_words
    from subword.corpus.reader import Corpus
    from subword.text.splitting import Splitting

    with clock:
        counts = count_words(Corpus(path), Splitting(), threads=THREADS, max_words=max_words)
    return {"distinct words": len(counts)}


def count_capped(clock: Clock, path: str, **_: Any) -> Details:
    return count(clock, path, WORD_CAP)


def encode(clock: Clock, path: str, model: str, **_: Any) -> None:
    from subword.cli.main import cli

    with clock:
        cli.main(["encode", model, "--ids", "-i", path, "-o", os.devnull], standalone_mode=False)


def pack(clock: Clock, path: str, model: str, **_: Any) -> Details:
    from subword import load, tools

    tokenizer = load(model)
    with clock:
        packed = tools.pack(tokenizer, path, "packed", threads=THREADS)
    return {"ids per byte": packed.num_tokens / os.path.getsize(path)}


def batches(clock: Clock, path: str, model: str, times: int) -> Details:
    from subword import load
    from subword.skipgram import SkipGramData

    # A threshold that grows with the repeats keeps the vocabulary the same.
    settings: dict[str, Any] = {"min_count": 10 * times, "window": 1, "negatives": 1}
    with clock:
        data = SkipGramData(path, tokenizer=load(model), subsample=1e-6, **settings)
        centres = sum(len(batch.centers) for batch in data.batches(4096))
    return {"centres": centres}


def vectors(clock: Clock, path: str, times: int, **_: Any) -> Details:
    from subword import train_vectors

    settings: dict[str, Any] = {"min_count": 10 * times, "window": 1, "negatives": 1}
    with clock:
        trained = train_vectors(path, dim=16, epochs=1, subsample=1e-6, **settings)
    return {"words": len(trained)}


def _train(path: Path) -> None:
    from subword import BPE

    BPE.train(corpus("en"), vocab_size=32_000).save(path)


def text_of(shape: str, times: int) -> Path:
    english = corpus("en")
    if (shape, times) == ("lines", 1):
        return english

    def write(path: Path) -> None:
        with open(path, "wb") as file:
            if shape == "growing":
                while file.tell() < english.stat().st_size * times:
                    file.write(_invented_lines(seed=file.tell()))
            else:
                text = english.read_bytes()
                file.writelines([text if shape == "lines" else text.replace(b"\n", b" ")] * times)

    return cached(f"scale.{shape.replace(' ', '-')}.{times}x.txt", write)


def _invented_lines(seed: int) -> bytes:
    """Words whose ranks follow a power law with no end, so that new ones never stop coming.

    A word is `w` and then its rank in base 32. A line has twenty words.
    """
    import numpy as np

    uniform = np.random.default_rng(seed).random(100_000)
    ranks = np.minimum((1 - uniform) ** (-1 / 0.35) * 300, 2.0**49).astype(np.int64) - 300
    rest = ranks[:, None] >> np.arange(0, 50, 5)
    letters = np.frombuffer(b"abcdefghijklmnopqrstuvwxyzABCDEF", np.uint8)
    rows = np.full((len(ranks), 12), ord(" "), np.uint8)
    rows[:, 0] = ord("w")
    rows[:, 1:11] = letters[rest & 31] * (rest > 0)
    rows[19::20, 11] = ord("\n")
    return rows.tobytes().replace(b"\0", b"")
