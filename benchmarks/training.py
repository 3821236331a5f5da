"""Training a vocabulary of 32,000 from a file, and the counting that comes first.

Our timed runs must give the merges of a run on one thread. Before that, ByteBPE with Hugging
Face's tie-break must give gigabpe's merges, which are Hugging Face's.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import Unavailable, corpus, megabytes, sample
from benchmarks.harness import (
    MANY_THREADS,
    THREADS,
    Clock,
    Contender,
    Details,
    Job,
    labelled,
    run_once,
)
from benchmarks.libraries import PEERS
from benchmarks.limits import count_words, limits

SIZE = 32_000


def jobs() -> list[Job]:
    return [
        _job("train-bytebpe-en", "Train ByteBPE, English", "ByteBPE", "en"),
        _job("train-bpe-en", "Train BPE, English", "BPE", "en"),
        _job("train-wordpiece-en", "Train WordPiece, lower case, English", "WordPiece", "en"),
        _job("train-bytebpe-mixed", "Train ByteBPE, mixed", "ByteBPE", "mixed"),
        _job("train-bpe-mixed", "Train BPE, mixed", "BPE", "mixed"),
        Job("count-en", "Count words, English", _counters, lambda: megabytes(corpus("en"))),
    ]


def _job(name: str, title: str, kind: str, language: str) -> Job:
    def contenders() -> list[Contender]:
        path = corpus(language)
        ours = [_ours(kind, path, threads) for threads in (THREADS, 1, MANY_THREADS)]
        return [*ours, *_peers(kind, path, language == "en")]

    def expected() -> str:
        if kind == "ByteBPE":
            _check_parity(sample(corpus(language), 8))
        return _digest_from(_ours(kind, corpus(language), 1))

    return Job(name, title, contenders, expected=expected)


def _ours(kind: str, path: Path, threads: int = THREADS) -> Contender:
    name = labelled("subword", threads)
    given = {"kind": kind, "path": path, "threads": threads}
    return Contender(name, train_subword, given, role="ours", package="subword", threads=threads)


def _peer(package: str, run: Callable[..., Any], max_runs: int | None, **given: Any) -> Contender:
    return Contender(package, run, given, environment=PEERS, package=package, max_runs=max_runs)


def _peers(kind: str, path: Path, with_slow: bool) -> list[Contender]:
    hugging_face = _peer("tokenizers", train_hugging_face, 1, kind=kind, path=path)
    if kind == "WordPiece":
        return [hugging_face]
    fastest = _peer("gigabpe", train_gigabpe, None, kind=kind, path=path)
    others = [_peer("sentencepiece", train_sentencepiece, 1, path=path)] if kind == "BPE" else []
    return [fastest, *others, hugging_face] if with_slow else [fastest]


def _counters() -> list[Contender]:
    path = corpus("en")
    ours = partial(Contender, function=count_words, role="ours")
    return [
        ours("subword", arguments={"path": path}),
        ours("subword, one thread", arguments={"path": path, "threads": 1}, threads=1),
        Contender("collections.Counter", count_in_python, {"path": path}, max_runs=1),
        limits(path)[0],
    ]


def _check_parity(path: Path) -> None:
    theirs = _peer("gigabpe", train_gigabpe, 1, kind="ByteBPE", path=path, with_digest=True)
    ours = Contender("subword", train_like_hugging_face, {"path": path})
    if _digest_from(ours) != _digest_from(theirs):
        raise Unavailable(
            f"with tie_break='lowest-id', our merges of {path.name} are not gigabpe's"
        )


def _digest_from(contender: Contender) -> str:
    return run_once(contender)["details"]["digest"]


# What follows runs in a contender's own process.


def _digest(items: Iterable[Sequence[str]]) -> str:
    return hashlib.sha256("\n".join(map(" ".join, items)).encode()).hexdigest()


def train_subword(clock: Clock, kind: str, path: str, threads: int) -> Details:
    import subword

    model = getattr(subword, kind)
    options = {"lowercase": True, "strip_accents": True} if kind == "WordPiece" else {}
    with clock:
        tokenizer = model.train(path, vocab_size=SIZE, threads=threads, **options)
    return {"digest": _digest([token] for token in tokenizer.vocab)}


def train_like_hugging_face(clock: Clock, path: str) -> Details:
    from subword import ByteBPE

    with clock, open(path, encoding="utf-8", newline="\n") as lines:
        tokenizer = ByteBPE.train_from_iterator(lines, vocab_size=SIZE, tie_break="lowest-id")
    return {"digest": _digest(tokenizer.merges)}


def train_gigabpe(clock: Clock, kind: str, path: str, with_digest: bool = False) -> Details:
    import gigabpe

    splitter = "bytelevel" if kind == "ByteBPE" else "whitespace"
    with clock:
        _, merges = gigabpe.train_bpe(
            [path], SIZE, pretokenizer=splitter, min_frequency=2, threads=THREADS
        )
    # It gives no id to a byte that it has not seen, and so has room for a few more merges.
    return {"digest": _digest(merges[: SIZE - 256])} if with_digest else {}


def train_sentencepiece(clock: Clock, path: str, prefix: str = "model") -> None:
    from sentencepiece import SentencePieceTrainer

    with clock:
        SentencePieceTrainer.train(
            input=path,
            model_prefix=prefix,
            model_type="bpe",
            vocab_size=SIZE,
            num_threads=THREADS,
            max_sentence_length=1 << 20,  # or it would leave out the long lines
            minloglevel=2,
        )


def train_hugging_face(clock: Clock, kind: str, path: str) -> None:
    library: Any = __import__("tokenizers")
    settings = {"vocab_size": SIZE, "min_frequency": 2, "show_progress": False}
    if kind == "BPE":
        tokenizer = library.Tokenizer(library.models.BPE())
        tokenizer.pre_tokenizer = library.pre_tokenizers.WhitespaceSplit()
        settings = {"trainer": library.trainers.BpeTrainer(**settings)}
    elif kind == "ByteBPE":
        tokenizer = library.ByteLevelBPETokenizer()
    else:
        tokenizer = library.BertWordPieceTokenizer(lowercase=True)
    with clock:
        tokenizer.train([path], **settings)


def count_in_python(clock: Clock, path: str) -> None:
    from collections import Counter

    counts: Counter[bytes] = Counter()
    with clock, open(path, "rb") as file:
        while lines := file.readlines(1 << 20):
            counts.update(b"".join(lines).split())
