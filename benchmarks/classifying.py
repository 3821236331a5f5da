"""Training text classifiers and identifying languages, beside fastText and TF-IDF with an SVM.

Training is timed from the text file, and scored on the test file.
"""

import lzma
import os
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import OTHER_LANGUAGES, cached, corpus, data_path, read_lines
from benchmarks.harness import THREADS, Clock, Contender, Details, Environment, Job

SETS = ("agnews", "cooking", "trec")
# The tests' own fastText may be built without optimisation, to save time.
PEERS = Environment("classifiers", ("fasttext==0.9.3", "scikit-learn"))
LINES_OF_A_LANGUAGE = 10_000


def jobs() -> list[Job]:
    training = [
        Job(f"classifier-{name}", f"Train a classifier on {name}", partial(_trainers, name))
        for name in SETS
    ]
    return training + [
        Job(
            f"identify-{way}",
            f"Identify languages with lid.176.ftz, {title}",
            partial(_identifiers, way),
        )
        for way, title in [("batch", "in a list"), ("single", "a line at a time")]
    ]


def labelled(name: str, part: str) -> Path:
    packed = data_path(f"labelled/{name}.{part}.txt.xz")
    return cached(packed.stem, lambda path: path.write_bytes(lzma.decompress(packed.read_bytes())))


def _trainers(name: str) -> list[Contender]:
    files = {"train": labelled(name, "train"), "test": labelled(name, "test")}
    once: dict[str, Any] = {"environment": PEERS, "max_runs": 1}
    contenders = [
        Contender("subword", ours, files, role="ours"),
        Contender("fastText, tuned", with_fasttext, files, package="fasttext", **once),
    ]
    # With hundreds of labels it takes minutes.
    if name != "cooking":
        svm = Contender("TF-IDF, SVM", with_svm, files, "limit", package="scikit-learn", **once)
        contenders.append(svm)
    return contenders


def ours(clock: Clock, train: str, test: str) -> Details:
    from subword import train_classifier

    with clock:
        classifier = train_classifier(train, threads=THREADS)
    details = {}
    for prefix, each in [("", classifier), ("quantised ", classifier.quantize())]:
        each.save("model")
        score = each.evaluate(test)
        details[f"{prefix}P@1"] = 100 * score.precision
        details[f"{prefix}MB"] = os.path.getsize("model") / 1e6
        details[f"{prefix}calibration error, %"] = 100 * (score.calibration_error or 0)
    return details


def with_fasttext(clock: Clock, train: str, test: str) -> Details:
    import fasttext

    with clock:
        model = fasttext.train_supervised(
            train, epoch=25, lr=1.0, wordNgrams=2, thread=THREADS, verbose=0
        )
    return {"P@1": 100 * model.test(test)[1]}


def with_svm(clock: Clock, train: str, test: str) -> Details:
    """Words and pairs of words, and character 2- to 5-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    def read(path: str) -> list[Any]:
        return list(zip(*(line.split(" ", 1)[::-1] for line in read_lines(path)), strict=True))

    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+", sublinear_tf=True)
    letters = TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", sublinear_tf=True)
    with clock:
        model = make_pipeline(make_union(words, letters), LinearSVC()).fit(*read(train))
    return {"P@1": 100 * model.score(*read(test))}


def _identifiers(way: str) -> list[Contender]:
    def write(path: Path) -> None:
        with open(path, "w", encoding="utf-8", newline="\n") as file:
            for language in ("en", *OTHER_LANGUAGES):
                lines = read_lines(corpus(language))[:LINES_OF_A_LANGUAGE]
                file.writelines(line + "\n" for line in lines)

    given = {
        "model": data_path("models/fasttext/lid.176.ftz"),
        "path": cached("languages.txt", write),
        "as_list": way == "batch",
    }
    return [
        Contender("subword", identify, given, role="ours"),
        Contender("fastText", identify_with_fasttext, given, "peer", PEERS, "fasttext"),
    ]


def identify(clock: Clock, model: str, path: str, as_list: bool) -> None:
    from subword import Classifier

    classifier, lines = Classifier.load(model), read_lines(path)
    with clock:
        if as_list:
            classifier.predict_batch(lines, threads=THREADS)
        else:
            for line in lines:
                classifier.predict(line)


def identify_with_fasttext(clock: Clock, model: str, path: str, as_list: bool) -> None:
    import fasttext

    loaded, lines = fasttext.load_model(model), read_lines(path)
    with clock:
        if as_list:
            loaded.predict(lines)
        else:
            # Its own `predict` fails on one text under NumPy 2, so this is the call beneath it.
            for line in lines:
                loaded.f.predict(line + "\n", 1, 0.0, "strict")
