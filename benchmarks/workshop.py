"""`stats` beside encoding the same text, and `sweep` beside one training at its largest size.

`stats` may take three times as long as its peer here, and `sweep` twice as long.
"""

from functools import partial
from pathlib import Path

from benchmarks.corpora import cached, corpus, read_lines
from benchmarks.harness import THREADS, Clock, Contender, Details, Job

VOCAB_SIZE = 32_000
KINDS = ("bpe", "byte-bpe", "wordpiece")


def jobs() -> list[Job]:
    return [
        Job(f"{tool}-{kind}", f"{title}, {kind}, on English", partial(contenders, kind))
        for tool, title, contenders in (
            ("stats", "stats beside encoding", _stats),
            ("sweep", "sweep beside one training", _sweep),
        )
        for kind in KINDS
    ]


def _stats(kind: str) -> list[Contender]:
    def train(path: Path) -> None:
        from subword.tools.sweeping import KINDS

        KINDS[kind].train(corpus("en"), vocab_size=VOCAB_SIZE).save(path)

    given = {"model": cached(f"workshop-{kind}.json", train), "path": corpus("en")}
    return [
        Contender("stats", measure, given, role="ours"),
        Contender("encode_batch, reading included", encode, given),
    ]


def _sweep(kind: str) -> list[Contender]:
    given = {"kind": kind, "path": corpus("en")}
    return [Contender("sweep", sweep, given, role="ours"), Contender("train", train, given)]


def measure(clock: Clock, model: str, path: str) -> Details:
    from subword import load
    from subword.tools import stats

    tokenizer = load(model)
    with clock:
        [report] = stats(tokenizer, path, threads=THREADS)
    return {"tokens": report.tokens}


def encode(clock: Clock, model: str, path: str) -> Details:
    from subword import load

    tokenizer = load(model)
    with clock:
        ids = tokenizer.encode_batch(read_lines(path), threads=THREADS)
    return {"tokens": len(ids.values)}


def sweep(clock: Clock, kind: str, path: str) -> Details:
    from subword.tools import sweeping

    with clock:
        result = sweeping.sweep(path, kind=kind, vocab_size=VOCAB_SIZE, threads=THREADS)
    return {"sizes": len(result.rows)}


def train(clock: Clock, kind: str, path: str) -> None:
    from subword.tools.sweeping import KINDS

    with clock:
        KINDS[kind].train(path, vocab_size=VOCAB_SIZE, threads=THREADS)
