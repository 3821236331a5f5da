"""Whole programs, start-up included: encoding from file to file, the help, and the import."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.corpora import cached, corpus, megabytes, read_lines
from benchmarks.harness import THREADS, Clock, Contender, Details, Job, labelled, run_once
from benchmarks.libraries import PEERS
from benchmarks.scale import text_of
from benchmarks.training import SIZE, train_sentencepiece
from benchmarks.worker import run_command

OUTPUT = "encoded.txt"


def jobs() -> list[Job]:
    return [
        Job(
            "encode-file",
            "Encode from file to file, BPE of 32,000, English",
            _file_encoders,
            size=lambda: megabytes(corpus("en")),
            expected=_digest_of_tokens,
        ),
        Job(
            "encode-codes",
            "Encode to `@@ ` text with subword-nmt's codes, English",
            _code_appliers,
            size=lambda: megabytes(corpus("en")),
            expected=_digest_of_pieces,
        ),
        _on_a_gigabyte("threads-encode", "encode", "-i"),
        # The tokens are longer than the text, and a slow disk can hold up two threads.
        _on_a_gigabyte("threads-encode-discarded", "encode", "-i", output=os.devnull),
        _on_a_gigabyte("threads-pack", "pack", output="packed"),
        _start_up("start-help", "`subword --help`", ["-m", "subword", "--help"]),
        _start_up("start-import", "`import subword`", ["-c", "import subword"]),
    ]


def _start_up(name: str, title: str, arguments: list[str]) -> Job:
    contenders = [
        Contender("subword", run_command, {"command": ["python", *arguments]}, role="ours"),
        Contender("import numpy", run_command, {"command": ["python", "-c", "import numpy"]}),
        Contender("bare Python", run_command, {"command": ["python", "-c", ""]}, role="limit"),
    ]
    return Job(name, title, lambda: contenders, min_runs=11)


def _on_a_gigabyte(name: str, command: str, *flags: str, output: str = OUTPUT) -> Job:
    def contender(threads: int) -> Contender:
        arguments = [command, str(_our_model()), *flags, str(text_of("lines", 10)), "-o", output]
        given = {"command": ["python", "-m", "subword", *arguments, "--threads", str(threads)]}
        return Contender(
            labelled("subword", threads), run_command, given, role="ours", threads=threads
        )

    return Job(
        name,
        f"`subword {command}` on ten times the English, by threads, to {output}",
        lambda: [contender(THREADS), contender(1)],
        size=lambda: megabytes(text_of("lines", 10)),
    )


def _file_encoders() -> list[Contender]:
    """SentencePiece can't apply our merges, and has its own of the same number."""
    text, model = corpus("en"), _our_model()
    ours = {"model": model, "path": text}
    return [
        Contender("subword", encode_with_subword, ours, role="ours", package="subword"),
        Contender(
            "subword, one thread",
            encode_with_subword,
            {**ours, "threads": 1},
            role="ours",
            threads=1,
        ),
        Contender(
            "sentencepiece",
            encode_with_sentencepiece,
            {"model": cached("en.sentencepiece", _train_sentencepiece), "path": text},
            environment=PEERS,
            package="sentencepiece",
            max_runs=1,
        ),
    ]


def _code_appliers() -> list[Contender]:
    import subword

    export = partial(subword.load(_our_model()).export, format="subword-nmt")
    given = {"model": cached("en.codes", export), "path": corpus("en")}
    flags = ["--format", "subword-nmt", "--separator", "@@"]
    return [
        Contender("subword", encode_with_subword, {**given, "flags": flags}, role="ours"),
        Contender(
            "subword-nmt", apply_bpe, given, environment=PEERS, package="subword-nmt", max_runs=1
        ),
    ]


def _digest_of_pieces() -> str:
    def write(path: Path) -> None:
        path.write_text(run_once(_code_appliers()[1])["details"]["digest"])

    return cached("encode-codes.digest", write).read_text()


def _our_model() -> Path:
    from subword import BPE

    return cached("en.bpe.json", lambda path: BPE.train(corpus("en"), vocab_size=SIZE).save(path))


def _train_sentencepiece(path: Path) -> None:
    given = {"path": corpus("en"), "prefix": path}
    run_once(Contender("sentencepiece", train_sentencepiece, given, environment=PEERS))
    shutil.move(f"{path}.model", path)
    Path(f"{path}.vocab").unlink()


def _digest_of_tokens() -> str:
    """What the file must hold: each line's tokens, from one plain call for each line."""

    def write(path: Path) -> None:
        import subword

        tokenizer, digest = subword.load(_our_model()), hashlib.sha256()
        tokens = list(tokenizer.vocab)
        for line in read_lines(corpus("en")):
            digest.update(f"{' '.join([tokens[id] for id in tokenizer.encode(line)])}\n".encode())
        path.write_text(digest.hexdigest())

    return cached("encode-file.digest", write).read_text()


# What follows runs in a contender's own process.


def encode_with_subword(
    clock: Clock, model: str, path: str, threads: int = THREADS, flags: Sequence[str] = ()
) -> Details:
    arguments = ["encode", model, "-i", path, "-o", OUTPUT, "--threads", str(threads), *flags]
    return _digest_after(clock, "subword", arguments)


def apply_bpe(clock: Clock, model: str, path: str) -> Details:
    arguments = ["-c", model, "-i", path, "-o", OUTPUT, "--num-workers", str(THREADS)]
    return _digest_after(clock, "subword_nmt.apply_bpe", arguments)


def _digest_after(clock: Clock, module: str, arguments: list[str]) -> Details:
    run_command(clock, ["python", "-m", module, *arguments])
    with open(OUTPUT, "rb") as file:
        return {"digest": hashlib.file_digest(file, "sha256").hexdigest()}


def encode_with_sentencepiece(clock: Clock, model: str, path: str) -> None:
    """Its Python package has no command, so this is the loop that a user would write."""
    with clock, open(path, encoding="utf-8") as lines, open(OUTPUT, "w", encoding="utf-8") as out:
        from sentencepiece import SentencePieceProcessor

        processor = SentencePieceProcessor(model_file=model)
        while batch := list(islice(lines, 5000)):
            rows = processor.encode(batch, out_type=str, num_threads=THREADS)
            out.writelines(" ".join(row) + "\n" for row in rows)
