"""Training a Unigram of 8,000 pieces on 9 MB, and the tokens that it needs for the next megabyte.

SentencePiece is told to keep every character and to normalise nothing, as we do.
"""

from functools import partial
from pathlib import Path

from benchmarks.corpora import cached, corpus, megabytes, read_lines
from benchmarks.harness import Clock, Contender, Details, Job
from benchmarks.libraries import PEERS

SIZE = 8000
LANGUAGES = {"en": "English", "de": "German", "ko": "Korean"}


def jobs() -> list[Job]:
    return [
        Job(
            f"train-unigram-{code}",
            f"Train Unigram on one thread, {name}",
            partial(_contenders, code),
            partial(_size, code),
        )
        for code, name in LANGUAGES.items()
    ]


def _part(language: str, name: str) -> Path:
    """Of the lines in the first 10 MB, "train" is nine tenths and "held" the last tenth."""

    def write(path: Path) -> None:
        with open(corpus(language), "rb") as file:
            lines = file.read(10_000_000).split(b"\n")[:-1]
        cut = len(lines) * 9 // 10
        path.write_bytes(b"\n".join(lines[:cut] if name == "train" else lines[cut:]) + b"\n")

    return cached(f"{language}.unigram-{name}.txt", write)


def _size(language: str) -> float:
    return megabytes(_part(language, "train"))


def _contenders(language: str) -> list[Contender]:
    given = {"path": _part(language, "train"), "held": _part(language, "held")}
    one = partial(Contender, arguments=given, threads=1)
    return [
        one("subword", train_subword, role="ours", package="subword"),
        one("sentencepiece", train_theirs, environment=PEERS, package="sentencepiece", max_runs=1),
    ]


# What follows runs in a contender's own process.


def _per_word(tokens: int, lines: list[str]) -> Details:
    return {"held-out tokens per 1,000 words": 1000 * tokens / len(" ".join(lines).split())}


def train_subword(clock: Clock, path: str, held: str) -> Details:
    from subword import Unigram

    with clock:
        tokenizer = Unigram.train(path, vocab_size=SIZE, threads=1)
    lines = read_lines(held)
    return _per_word(len(tokenizer.encode_batch(lines).values), lines)


def train_theirs(clock: Clock, path: str, held: str) -> Details:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    with clock:
        SentencePieceTrainer.train(
            input=path,
            model_prefix="model",
            vocab_size=SIZE,
            character_coverage=1.0,
            normalization_rule_name="identity",
            num_threads=1,
            max_sentence_length=1 << 20,  # or it would leave out the long lines
            minloglevel=2,
        )
    lines = read_lines(held)
    rows = SentencePieceProcessor(model_file="model.model").encode(lines)
    return _per_word(sum(map(len, rows)), lines)
