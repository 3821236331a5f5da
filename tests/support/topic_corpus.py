"""A text whose right vectors are known: each line keeps to one topic's words."""

import random
import string

import numpy as np

#: Quick, and enough to tell the topics apart.
QUICK = {"dim": 16, "epochs": 3, "subsample": None, "threads": 1}


def topic_words(topics=4, seed=0):
    """Twelve words a topic. They are random letters, so spelling gives no topic away."""
    generator = random.Random(seed)
    return [
        ["".join(generator.choices(string.ascii_lowercase, k=7)) for _ in range(12)]
        for _ in range(topics)
    ]


TOPICS = topic_words()


def write_corpus(path, topics=TOPICS, lines=600):
    generator = random.Random(1)
    text = (" ".join(generator.choices(topics[i % len(topics)], k=10)) for i in range(lines))
    path.write_text("\n".join(text) + "\n", encoding="utf-8")
    return path


def separation(vectors, topics=TOPICS):
    """The mean cosine within a topic, less that between two. Untrained, it is about 0."""
    rows = vectors[[word for topic in topics for word in topic]]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    topic_of = np.repeat(range(len(topics)), list(map(len, topics)))
    cosines, same = rows @ rows.T, topic_of[:, None] == topic_of
    return cosines[same & ~np.eye(len(rows), dtype=bool)].mean() - cosines[~same].mean()
