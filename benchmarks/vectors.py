"""Training word vectors and using them, beside fastText and gensim.

Speeds are compared at fastText's settings; our own defaults are run too, for their scores.
A training's time is that of the whole run from the text file, and every model is scored by the same
code. Lookups and searches are all on one `.bin`, which is loaded before the clock starts.
"""

import statistics
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import cached, corpus, data_path, read_lines
from benchmarks.harness import THREADS, Clock, Contender, Details, Environment, Job

ENGLISH_WORDS = 8_000_000
SIMILARITY_SETS = {
    "WS353": "eval/wordsim353/combined.tab",
    "RW": "eval/rw/rw.txt",
    "SimLex": "eval/simlex999/SimLex-999.txt",
    "MEN": "eval/men/MEN_dataset_natural_form_full",
}
ANALOGIES = "eval/analogy/questions-words.txt"
# The tests' own fastText may be built without optimisation, to save time. The rest are for scoring.
PEERS = Environment("vector-peers", ("fasttext==0.9.3", "gensim", "lazy_loader", "regex", "fsspec"))
#: fastText's defaults, where ours differ or follow the text.
FASTTEXT_SETTINGS = {
    "epochs": 5,
    "subsample": 1e-4,
    "lr": 0.05,
    "window": 5,
    "min_n": 3,
    "min_count": 5,
    "punctuation": "keep",
    "recenter": False,
}
LOOKUPS, SENTENCES, QUERIES = 200_000, 50_000, 10_000


def jobs() -> list[Job]:
    trainings = [
        Job(
            f"vectors-{model}",
            f"Train {title} vectors on 8 million English words",
            partial(_contenders, model),
        )
        for model, title in [("skipgram", "skip-gram"), ("cbow", "CBOW")]
    ]
    uses = {
        "word": f"`vec[word]`, for {LOOKUPS:,} words of running text",
        "distinct": f"`vec[word]`, for {LOOKUPS // 4:,} distinct words, seen or not",
        "sentence": f"`sentence_vector`, for {SENTENCES:,} sentences",
        "sentences": f"`sentence_vectors`, for {SENTENCES:,} sentences",
        "search": f"`most_similar_batch`, for {QUERIES:,} words",
    }
    return trainings + [
        Job(f"serve-{use}", title, partial(_servers, use)) for use, title in uses.items()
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
        Contender("subword", ours, {**given, "settings": FASTTEXT_SETTINGS}, role="ours"),
        Contender("subword, its own defaults", ours, {**given, "settings": {}}, role="ours"),
        # A run of either takes minutes.
        Contender("fastText", with_fasttext, given, "peer", PEERS, "fasttext", max_runs=1),
        Contender("gensim", with_gensim, given, "peer", PEERS, "gensim", max_runs=1),
    ]


def ours(clock: Clock, path: str, model: str, settings: dict[str, Any]) -> Details:
    from subword import train_vectors

    with clock:
        vectors = train_vectors(path, model=model, threads=THREADS, **settings)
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


def _servers(use: str) -> list[Contender]:
    path = plain_words("en", ENGLISH_WORDS)

    def train(model: Path) -> None:
        from subword import train_vectors

        # Speed depends on the model's shape, which is fastText's default, and not on its values.
        vectors = train_vectors(path, epochs=1, window=1, min_n=3, punctuation="keep")
        vectors.export(model, format="fasttext")

    given = {"model": cached("en.served.bin", train), "path": path, "use": use}
    peer = ("gensim", search_with_gensim) if use == "search" else ("fastText", serve_with_fasttext)
    return [
        Contender("subword", serve, given, role="ours"),
        Contender(*peer, given, "peer", PEERS, peer[0].lower(), max_runs=1 + 2 * (use != "search")),
    ]


def _requests(path: str, use: str) -> list[str]:
    words = " ".join(read_lines(path)[:40_000]).split()
    if use.startswith("sentence"):
        return [" ".join(words[20 * n : 20 * n + 20]) for n in range(SENTENCES)]
    if use == "word":
        return words[:LOOKUPS]
    return list(dict.fromkeys(words))[: QUERIES if use == "search" else LOOKUPS // 4]


def serve(clock: Clock, model: str, path: str, use: str) -> None:
    from subword import Vectors

    vectors, requests = Vectors.load(model), _requests(path, use)
    # The peers have read the whole file. This has the system map it, and fills no cache of ours.
    vectors.parts.table.matrix[::8, 0].sum()
    vectors.most_similar("the") if use == "search" else vectors["the"]
    with clock:
        if use == "search":
            vectors.most_similar_batch(requests)
        elif use == "sentences":
            vectors.sentence_vectors(requests)
        else:
            _each(vectors.sentence_vector if use == "sentence" else vectors.__getitem__, requests)


def serve_with_fasttext(clock: Clock, model: str, path: str, use: str) -> None:
    import fasttext

    loaded, requests = fasttext.load_model(model), _requests(path, use)
    with clock:
        _each(loaded.get_sentence_vector if "sentence" in use else loaded.get_word_vector, requests)


def search_with_gensim(clock: Clock, model: str, path: str, use: str) -> None:
    from gensim.models.fasttext import load_facebook_vectors

    loaded, requests = load_facebook_vectors(model), _requests(path, use)
    loaded.most_similar("the")
    with clock:
        _each(loaded.most_similar, requests)


def _each(call: Any, requests: list[str]) -> None:
    for request in requests:
        call(request)


def _scores_of(path: str) -> Details:
    from subword import Vectors

    return english_scores(Vectors.load(path))
