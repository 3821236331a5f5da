"""The demo's classifier, which learns the subjects of the two sample texts."""

from importlib.resources import files

import subword

from .output import say

_SUBJECTS = ("orchard", "clinic")
_NEW_TEXTS = ("We PICKED the ripest pears!", "Her doctor took her pulse.")


def show_classifier(threads: int | None) -> None:
    pairs = [
        (line, subject)
        for subject in _SUBJECTS
        for line in files("subword.data").joinpath(f"{subject}.txt").read_text("utf-8").splitlines()
    ]
    texts, labels = zip(*pairs, strict=True)
    classifier = subword.train_classifier(texts, labels=labels, threads=threads)
    say(f"   Trained on {len(texts)} sample sentences about an orchard and a clinic.")
    for text in _NEW_TEXTS:
        [(label, probability)] = classifier.predict(text)
        words = ", ".join(word for word, _ in classifier.explain(text)[:2])
        say(f"     {text} -> {label} {probability:.0%}, for the words {words}")
