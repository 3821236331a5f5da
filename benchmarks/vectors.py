"""Training word vectors with fastText's default settings, beside fastText and gensim.

The time is that of the whole run from the text file. Every model is scored by the same code.
"""

import statistics
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import cached, corpus, data_path
from benchmarks.harness import THREADS, Clock, Contender, Details, Job

ENGLISH_WORDS = 8_000_000
SIMILARITY_SETS = {
    "WS353": "eval/wordsim353/combined.tab",
    "RW": "eval/rw/rw.txt",
    "SimLex": "eval/simlex999/SimLex-999.txt",
    "MEN": "eval/men/MEN_dataset_natural_form_full",
}
ANALOGIES = "eval/analogy/questions-words.txt"


def jobs() -> list[Job]:
    return [
        Job(
            f"vectors-{model}",
            f"Train {title} vectors on 8 million English words",
            partial(_contenders, model),
        )
        for model, title in [("skipgram", "skip-gram"), ("cbow", "CBOW")]
    ]


def plain_words(language: str, limit: int | None = None) -> Path:
    """A corpus, or its first `limit` words, as runs of letters in lower case."""

    def write(path: Path) -> None:
        import regex

        letters, left = regex.compile(r"\p{L}+"), limit
        with (
            open(corpus(language), encoding="utf-8", newline="\n") as source,
            open(path, "w", encoding="utf-8", newline="\n") as target,
        ):
            for line in source:
                if words := letters.findall(line.lower())[:left]:
                    target.write(" ".join(words) + "\n")
                if left is not None and (left := left - len(words)) == 0:
                    break

    return cached(f"{language}.{limit or 'all'}.words.txt", write)


def english_scores(vectors: Any) -> Details:
    """Spearman's correlation on four sets, two kinds of analogy, and the mean of the six."""
    from subword.vectors import evaluate_analogies, evaluate_similarity

    scores: Details = {
        name: evaluate_similarity(vectors, data_path(path), lowercase=True).spearman
        for name, path in SIMILARITY_SETS.items()
    }
    analogies = evaluate_analogies(vectors, data_path(ANALOGIES), lowercase=True)
    scores |= {"semantic": analogies.semantic or 0.0, "syntactic": analogies.syntactic or 0.0}
    return scores | {"mean score": statistics.mean(scores.values())}


def _contenders(model: str) -> list[Contender]:
    given = {"path": plain_words("en", ENGLISH_WORDS), "model": model}
    return [
        Contender("subword", ours, given, role="ours"),
        # A run of either takes minutes.
        Contender("fastText", with_fasttext, given, package="fasttext", max_runs=1),
        Contender("gensim", with_gensim, given, package="gensim", max_runs=1),
    ]


def ours(clock: Clock, path: str, model: str) -> Details:
    from subword import train_vectors

    with clock:
        vectors = train_vectors(path, model=model, threads=THREADS)
    return english_scores(vectors)


def with_fasttext(clock: Clock, path: str, model: str) -> Details:
    import fasttext

    with clock:
        trained = fasttext.train_unsupervised(path, model=model, thread=THREADS, verbose=0)
    trained.save_model("model.bin")
    return _scores_of("model.bin")


def with_gensim(clock: Clock, path: str, model: str) -> Details:
    """With fastText's settings in place of gensim's own, and `corpus_file`, its fastest input."""
    from gensim.models.fasttext import FastText, save_facebook_model

    with clock:
        trained = FastText(
            corpus_file=path,
            sg=int(model == "skipgram"),
            alpha=0.05,
            sample=1e-4,
            ns_exponent=0.5,
            workers=THREADS,
        )
    save_facebook_model(trained, "model.bin")
    return _scores_of("model.bin")


def _scores_of(path: str) -> Details:
    from subword import Vectors

    return english_scores(Vectors.load(path))
