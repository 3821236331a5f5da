"""How good the vectors are with no options, beside fastText's, on small and raw texts.

`python -m benchmarks.vector_defaults` prints the tables. Nothing here is timed.
"""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.corpora import Unavailable, cached, corpus, data_path, read_lines
from benchmarks.vectors import PEERS, SIMILARITY_SETS, plain_words
from subword import Vectors, train_vectors
from subword.vectors import evaluate_similarity
from subword.vectors.evaluation import spearman
from subword.vectors.table import unit

# The rules were fitted on the first 8 million words of the English text. These come after them.
SKIPPED_WORDS = 12_000_000
# With under ten threads, fastText leaves part of its matrix without first values, and scores less.
FASTTEXT = """import fasttext, sys
fasttext.train_unsupervised(sys.argv[1], thread=10, verbose=0).save_model(sys.argv[2])"""


def part(source: Path, words: int, skip: int = 0) -> Path:
    """Whole lines, with about this many words."""

    def write(path: Path) -> None:
        seen = 0
        with open(source, "rb") as lines, open(path, "wb") as target:
            for line in lines:
                if seen >= skip + words:
                    break
                target.write(line if seen >= skip else b"")
                seen += len(line.split())

    return cached(f"{source.stem}.{skip}+{words}.txt", write)


def with_fasttext(path: Path) -> Vectors:
    def train(model: Path) -> None:
        subprocess.run([PEERS.python(), "-c", FASTTEXT, path, model], check=True)

    return Vectors.load(cached(f"{path.stem}.fasttext.bin", train))


def similarity(vectors: Vectors) -> float:
    return statistics.mean(
        evaluate_similarity(vectors, data_path(file), lowercase=True).spearman
        for file in SIMILARITY_SETS.values()
    )


def sts(vectors: Vectors) -> float:
    pairs = [line.split("\t") for line in read_lines(data_path("eval/stsb/dev.tsv"))]
    first, second, scores = zip(*pairs, strict=True)
    cosines = unit(vectors.sentence_vectors(first)) * unit(vectors.sentence_vectors(second))
    return 100 * spearman(cosines.sum(axis=1), list(map(float, scores)))


def mean_cosine(vectors: Vectors) -> float:
    units = unit(vectors[vectors.words])
    first, second = np.random.default_rng(0).integers(len(units), size=(2, 20_000))
    return float((units[first] * units[second]).sum(axis=1).mean())


def echoes(vectors: Vectors) -> float:
    """The percentage of 1,000 common words' top five that are the word, repunctuated or recased."""

    def letters(word: str) -> str:
        return "".join(filter(str.isalnum, word)).lower()

    words = [word for word in vectors.words if word.isalpha()][:1000]
    lists = zip(words, vectors.most_similar_batch(words, topn=5), strict=True)
    return 100 * statistics.mean(letters(w) == letters(n) for w, found in lists for n, _ in found)


def scores() -> Iterator[str]:
    yield "| English text | Similarity, ours | fastText | STS, ours | fastText |"
    yield "|---|--:|--:|--:|--:|"
    for name, source, words in [
        ("clean", plain_words("en", SKIPPED_WORDS + 1_100_000), 200_000),
        ("clean", plain_words("en", SKIPPED_WORDS + 1_100_000), 1_000_000),
        ("raw", corpus("en"), 1_000_000),
    ]:
        path = part(source, words, SKIPPED_WORDS)
        models = [train_vectors(path, threads=1), with_fasttext(path)]
        cells = [f"{score(model):.1f}" for score in (similarity, sts) for model in models]
        yield f"| {words:,} words, {name} | {' | '.join(cells)} |"


def shapes() -> Iterator[str]:
    yield "| Raw text | Mean cosine, skip-gram | CBOW | The query again, in the top five |"
    yield "|---|--:|--:|--:|"
    texts = {f"{code}, 50,000 words": part(corpus(code), 50_000) for code in ("en", "ko", "ar")}
    texts["PTB, 100,000 words"] = part(data_path("ptb/ptb.train.txt"), 100_000)
    texts |= {f"{code}, 900,000 words": part(corpus(code), 900_000) for code in ("en", "de", "ru")}
    for name, path in texts.items():
        models = [train_vectors(path, model=model, threads=1) for model in ("skipgram", "cbow")]
        cosines = " | ".join(f"{mean_cosine(model):.2f}" for model in models)
        yield f"| {name} | {cosines} | {echoes(models[0]):.1f}% |"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        for table in (scores, shapes):
            for row in table():
                print(row, flush=True)
            print()
    except Unavailable as error:
        sys.exit(str(error))
