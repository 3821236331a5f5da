"""Skip-gram data the plain way: lists, loops and the `random` module, as in the textbook."""

from collections import Counter

import numpy as np

from subword import textbook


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


def examples(corpus, counts, rng, *, window=5, negatives=5, threshold=1e-4, exponent=0.75):
    """One epoch's (centre, contexts, noise) triples, in the corpus's order."""
    if threshold is not None:
        corpus = textbook.subsample(corpus, counts, threshold, rng)
    pairs = textbook.windows(corpus, window, rng)
    all_contexts = (contexts for _, contexts in pairs)
    all_noise = textbook.noise_words(all_contexts, counts, negatives, rng, exponent=exponent)
    return [(*pair, noise) for pair, noise in zip(pairs, all_noise, strict=True)]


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
    ids = {}
    return [[ids.setdefault(gram, len(ids)) for gram in textbook.char_ngrams(w)] for w in words]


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
