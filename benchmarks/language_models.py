"""The adapter for transformers, chunks for retrieval, and Llama 3's and Qwen's patterns."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import (
    cached,
    corpus,
    hub_folder,
    megabytes,
    read_lines,
    sample,
)
from benchmarks.harness import THREADS, Clock, Contender, Details, Environment, Job, run_once

CHUNKERS = Environment(
    "chunkers", ("chonkie", "semchunk", "semantic-text-splitter", "tokie", "tokenizers<1")
)
BERT, GPT2 = "bert-base-uncased", "gpt2"
BATCH, SHORT_TEXTS, MAX_TOKENS, VOCAB_SIZE = 256, 10_000, 128, 32_000
#: The other two are compared with the first.
PATTERNS = ("cl100k", "llama3", "qwen2")


def jobs() -> list[Job]:
    return [
        _adapter_job("adapter-batches", f"{BATCH} lines a call, padded tensors", batches),
        _adapter_job("adapter-short", "a sentence a call", short_texts),
        _chunk_job("chunk-gpt2", "GPT-2", GPT2),
        _chunk_job("chunk-bert", "BERT uncased", BERT),
        _pattern_job("patterns-train", "Train ByteBPE with each pattern, English", train),
        _pattern_job("patterns-encode", "Encode with each pattern, English", encode),
    ]


def _adapter_job(name: str, title: str, run: Any) -> Job:
    def contender(package: str, **settings: Any) -> Contender:
        given = {"package": package, "folder": hub_folder(BERT), "path": sample(corpus("en"), 32)}
        return Contender(package, run, given, package=package, **settings)

    return Job(
        name,
        f"to_transformers beside AutoTokenizer, BERT uncased, {title}",
        lambda: [contender("subword", role="ours"), contender("transformers", max_runs=2)],
        expected=lambda: run_once(contender("transformers"))["details"]["digest"],
    )


def _chunk_job(name: str, title: str, model: str) -> Job:
    def contenders() -> list[Contender]:
        given = {"folder": hub_folder(model), "path": _english(10)}
        ours = partial(Contender, function=chunk, role="ours", package="subword")
        peer = partial(Contender, environment=CHUNKERS, arguments=given)
        return [
            ours("subword", arguments=given | {"threads": THREADS}),
            ours("subword, one thread", arguments=given | {"threads": 1}, threads=1),
            peer("chonkie, with tokie", chunk_chonkie, package="chonkie"),
            peer("semchunk, with tokie", chunk_semchunk, package="semchunk"),
            peer(
                "semantic-text-splitter",
                chunk_text_splitter,
                arguments=given | {"path": _english(1)},
                package="semantic-text-splitter",
                size=megabytes(_english(1)),
                max_runs=1,
            ),
        ]

    title = f"Chunks of {MAX_TOKENS} tokens, {title}, English"
    return Job(name, title, contenders, size=lambda: megabytes(_english(10)))


def _pattern_job(name: str, title: str, run: Any) -> Job:
    def contenders() -> list[Contender]:
        given = {"learned_from": _english(10)} if run is encode else {}
        return [
            Contender(
                f"subword, {pattern}",
                run,
                {"path": corpus("en"), "pattern": pattern, **given},
                role="peer" if pattern == PATTERNS[0] else "ours",
                package="subword",
            )
            for pattern in PATTERNS
        ]

    return Job(name, title, contenders, size=lambda: megabytes(corpus("en")))


def _english(size: int) -> Path:
    """Its first lines, up to so many megabytes."""

    def write(path: Path) -> None:
        with open(corpus("en"), "rb") as file:
            path.write_bytes(file.read(size * 10**6).rpartition(b"\n")[0])

    return cached(f"en.first{size}.txt", write)


# What follows runs in a contender's own process.


def _opened(package: str, folder: str) -> Any:
    from transformers import AutoTokenizer

    import subword

    if package == "subword":
        return subword.load(folder).to_transformers()
    return AutoTokenizer.from_pretrained(folder)


def batches(clock: Clock, package: str, folder: str, path: str) -> Details:
    call = partial(_opened(package, folder), padding=True, truncation=True, return_tensors="pt")
    call(["a"])
    lines, digest = read_lines(path), hashlib.sha256()
    for start in range(0, len(lines), BATCH):
        with clock:
            inputs = call(lines[start : start + BATCH])
        for values in inputs.values():
            digest.update(values.numpy().tobytes())
    return {"digest": digest.hexdigest()}


def short_texts(clock: Clock, package: str, folder: str, path: str) -> Details:
    tokenizer = _opened(package, folder)
    tokenizer("a")
    sentences = (sentence for line in read_lines(path) for sentence in line.split(". "))
    texts = [sentence for sentence in sentences if len(sentence) <= 120][:SHORT_TEXTS]
    with clock:
        for text in texts:
            tokenizer(text)
    results = [dict(tokenizer(text)) for text in texts]
    return {"digest": hashlib.sha256(repr(results).encode()).hexdigest()}


def _timed(clock: Clock, cut: Any, path: str) -> Details:
    text = Path(path).read_text(encoding="utf-8")
    cut("A word.")
    with clock:
        chunks = cut(text)
    return {"chunks": len(chunks)}


def chunk(clock: Clock, folder: str, path: str, threads: int) -> Details:
    import subword

    cut = partial(subword.load(folder).chunk, max_tokens=MAX_TOKENS, threads=threads)
    return _timed(clock, cut, path)


def _tokie(folder: str) -> Any:
    """The fastest tokenizer that the peers take."""
    import tokie

    return tokie.Tokenizer.from_json(f"{folder}/tokenizer.json")


def chunk_chonkie(clock: Clock, folder: str, path: str) -> Details:
    from chonkie import RecursiveChunker

    return _timed(clock, RecursiveChunker(_tokie(folder), chunk_size=MAX_TOKENS), path)


def chunk_semchunk(clock: Clock, folder: str, path: str) -> Details:
    from semchunk import chunkerify

    return _timed(clock, chunkerify(_tokie(folder).count_tokens, MAX_TOKENS), path)


def chunk_text_splitter(clock: Clock, folder: str, path: str) -> Details:
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter.from_huggingface_tokenizer_file(f"{folder}/tokenizer.json", MAX_TOKENS)
    return _timed(clock, splitter.chunks, path)


def train(clock: Clock, path: str, pattern: str) -> None:
    from subword import ByteBPE

    with clock:
        ByteBPE.train(path, vocab_size=VOCAB_SIZE, pattern=pattern, threads=THREADS)


def encode(clock: Clock, path: str, pattern: str, learned_from: str) -> None:
    from subword import ByteBPE

    tokenizer = ByteBPE.train(learned_from, vocab_size=VOCAB_SIZE, pattern=pattern)
    lines = read_lines(path)
    tokenizer.encode("a")
    with clock:
        tokenizer.encode_batch(lines, threads=THREADS)
