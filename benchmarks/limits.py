"""What no tokenizer can beat: copying the text, and counting its words."""

from pathlib import Path

from benchmarks.harness import THREADS, Clock, Contender


def limits(path: Path) -> list[Contender]:
    return [
        Contender("memcpy", copy_bytes, {"path": path}, role="limit", threads=1),
        Contender("bare word count", count_words, {"path": path}, role="limit"),
    ]


def copy_bytes(clock: Clock, path: str) -> None:
    data = Path(path).read_bytes()
    target = memoryview(bytearray(data))
    with clock:
        target[:] = data


def count_words(clock: Clock, path: str, threads: int = THREADS) -> None:
    """Each distinct word's count, with words ending at whitespace."""
    from subword.corpus import counting
    from subword.corpus.reader import Corpus
    from subword.text.splitting import Splitting

    with clock:
        counting.count_words(Corpus(path), Splitting(rule="whitespace"), threads=threads)
