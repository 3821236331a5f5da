"""Skip-gram data the plain way: lists, loops and the `random` module, as in the textbook."""

import math
from collections import Counter
from itertools import accumulate

import numpy as np


def read_sentences(path):
    with open(path, encoding="utf-8") as file:
        return [line.split() for line in file]


def vocabulary(sentences, min_count):
    """The words in id order, and their counts. The unknown word, at id 0, counts as never seen."""
    counts = Counter(word for sentence in sentences for word in sentence)
    kept = [word for word, count in counts.most_common() if count >= min_count and word != "<unk>"]
    return ["<unk>", *kept], [0, *(counts[word] for word in kept)]


def to_ids(sentences, words):
    ids = {word: id for id, word in enumerate(words) if id > 0}
    return [[ids[word] for word in sentence if word in ids] for sentence in sentences]


def subsample(corpus, counts, threshold, rng):
    if threshold is None:
        return corpus
    total = sum(counts)
    return [
        [id for id in sentence if rng.random() < math.sqrt(threshold / (counts[id] / total))]
        for sentence in corpus
    ]


def windows(corpus, window, rng):
    """(centre, contexts) for each word that has a neighbour."""
    pairs = []
    for sentence in corpus:
        if len(sentence) < 2:
            continue
        for i, center in enumerate(sentence):
            radius = rng.randint(1, window)
            near = range(max(0, i - radius), min(len(sentence), i + radius + 1))
            pairs.append((center, [sentence[j] for j in near if j != i]))
    return pairs


def noise_words(counts, exponent, rng):
    """An endless stream of independent draws, made many at a time."""
    totals = list(accumulate(count**exponent if count else 0 for count in counts))
    while True:
        yield from rng.choices(range(len(counts)), cum_weights=totals, k=10_000)


def noise_for(contexts, negatives, stream):
    """Never ends if the contexts cover the vocabulary."""
    noise = []
    while len(noise) < negatives * len(contexts):
        word = next(stream)
        if word not in contexts:
            noise.append(word)
    return noise


def examples(corpus, counts, rng, *, window=5, negatives=5, threshold=1e-4, exponent=0.75):
    """One epoch's (centre, contexts, noise) triples, in the corpus's order."""
    stream = noise_words(counts, exponent, rng)
    return [
        (center, contexts, noise_for(contexts, negatives, stream))
        for center, contexts in windows(subsample(corpus, counts, threshold, rng), window, rng)
    ]


def batchify(triples):
    """centers, contexts_negatives, masks and labels, as nested lists."""
    width = max(len(contexts) + len(noise) for _, contexts, noise in triples)
    centers, rows, masks, labels = [], [], [], []
    for center, contexts, noise in triples:
        length = len(contexts) + len(noise)
        centers.append([center])
        rows.append(contexts + noise + [0] * (width - length))
        masks.append([1] * length + [0] * (width - length))
        labels.append([1] * len(contexts) + [0] * (width - len(contexts)))
    return centers, rows, masks, labels


def subword_lists(words):
    """For each word, the ids of its 3- to 6-grams and of itself, numbered as they are first met."""
    ids, lists = {}, []
    for word in words:
        wrapped = f"<{word}>"
        grams = [wrapped[i : i + n] for n in range(3, 7) for i in range(len(wrapped) - n + 1)]
        lists.append([ids.setdefault(gram, len(ids)) for gram in dict.fromkeys([*grams, wrapped])])
    return lists


def epoch(path, batch_size, rng, *, min_count=10, **settings):
    """From a file to shuffled batches of six arrays: the book's four, subword ids and offsets."""
    sentences = read_sentences(path)
    words, counts = vocabulary(sentences, min_count)
    subwords = subword_lists(words)
    triples = examples(to_ids(sentences, words), counts, rng, **settings)
    rng.shuffle(triples)
    for start in range(0, len(triples), batch_size):
        batch = triples[start : start + batch_size]
        ids, offsets = [], []
        for center, _, _ in batch:
            offsets.append(len(ids))
            ids += subwords[center]
        yield [np.array(part) for part in (*batchify(batch), ids, offsets)]
