"""The word similarity experiment of Bojanowski et al. (2017), on corpora that a laptop can train.

`python -m benchmarks.languages` prints the table. It compares models, so nothing here is timed.
"""

import argparse
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpora import Unavailable, data_path
from benchmarks.harness import THREADS
from benchmarks.vectors import ENGLISH_WORDS, SIMILARITY_SETS, plain_words
from subword import BPE, Vectors, WordPiece, train_vectors
from subword.vectors import evaluate_similarity

VOCAB_SIZE = 8000
#: For each language: its corpus, how many words of it to take, and its similarity sets.
LANGUAGES: dict[str, tuple[str, int | None, dict[str, str]]] = {
    "English": ("en", ENGLISH_WORDS, {name: SIMILARITY_SETS[name] for name in ("RW", "WS353")}),
    "German": ("de", None, {"Gur350": "eval/de/wortpaare350.gold.pos.txt"}),
    "Russian": ("ru", None, {"HJ": "eval/ru/hj.csv"}),
}


def models(path: Path, seed: int) -> Iterator[tuple[str, Vectors, str]]:
    """Each model's name, its vectors, and what it gives an unseen word."""
    for name, model in [("word2vec, skip-gram", "skipgram"), ("word2vec, CBOW", "cbow")]:
        vectors = train_vectors(path, model=model, subwords=False, seed=seed, threads=THREADS)
        yield name, vectors, "zero"
    vectors = train_vectors(path, seed=seed, threads=THREADS)
    yield "n-grams, unseen words zero", vectors, "zero"
    yield "n-grams", vectors, "subwords"
    for kind in (BPE, WordPiece):
        tokenizer = kind.train(path, vocab_size=VOCAB_SIZE, threads=THREADS)
        vectors = train_vectors(path, tokenizer=tokenizer, seed=seed, threads=THREADS)
        yield kind.__name__, vectors, "subwords"


def table(seeds: int) -> str:
    """A row for each model and a column for each set: the mean score, and half its range."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    unseen_pairs = {}
    for language, (code, limit, sets) in LANGUAGES.items():
        for seed in range(seeds):
            for model, vectors, unseen in models(plain_words(code, limit), seed):
                for name, file in sets.items():
                    column = f"{language} {name}"
                    score = evaluate_similarity(
                        vectors, data_path(file), lowercase=True, unseen=unseen
                    )
                    scores[model][column].append(score.spearman)
                    unseen_pairs[column] = f"{score.unseen_pairs / score.pairs:.0%}"
                    print(f"{column}, seed {seed}, {model}: {score.spearman:.1f}", file=sys.stderr)
    rows = [
        ["Model", *unseen_pairs],
        ["---", *("---:" for _ in unseen_pairs)],
        *([model, *map(_cell, columns.values())] for model, columns in scores.items()),
        ["Pairs with an unseen word", *unseen_pairs.values()],
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(scores: list[float]) -> str:
    return f"{statistics.mean(scores):.1f} ± {(max(scores) - min(scores)) / 2:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="runs of each model (default: 3)")
    try:
        print(table(parser.parse_args().seeds))
    except Unavailable as error:
        sys.exit(str(error))
