"""Plain twins of the classifiers' kernels."""

import math

import numpy as np

from subword._util import unicode
from subword.classify.fasttext import label_tree
from subword.formats.vectors.fasttext import ngram_buckets, word_ngram_buckets
from subword.text.normalizing import LOWERCASE, NFKC
from subword.text.splitting import Splitting

EDGE = 0x110000
UNSPACED = [
    range(0xE00, 0xF00),
    range(0x1000, 0x10A0),
    range(0x1780, 0x1800),
    range(0x3040, 0x3100),
    range(0x3400, 0xA4D0),
    range(0xF900, 0xFB00),
    range(0x20000, 0x40000),
]


def is_unspaced(character):
    return any(ord(character) in block for block in UNSPACED)


def is_in_run(character):
    return bool(unicode.flags()[ord(character)] & unicode.WORD) and not is_unspaced(character)


def words(text):
    found, is_open = [], False
    for character in Splitting(normalizer=(NFKC, LOWERCASE)).normalize(text):
        flags = unicode.flags()[ord(character)]
        is_mark = flags & unicode.LOWERISH and not flags & unicode.LETTER
        if is_open and (is_mark or (is_in_run(found[-1][0]) and is_in_run(character))):
            found[-1] += character
        elif is_open := not flags & (unicode.WHITESPACE | unicode.CONTROL):
            found.append(character)
    return found


def mixed(state, values):
    for value in values:
        state = (state ^ value) * 0x9E3779B97F4A7C15 % 2**64
        state ^= state >> 32
    return state


def joined(first, second):
    return mixed(first * 0x9E3779B97F4A7C15 % 2**64, [second])


def feature_keys(text):
    found = words(text)
    hashes = [mixed(1 << 32, map(ord, word)) for word in found]
    strong = [*hashes, *map(joined, [EDGE, *hashes], [*hashes, EDGE])]
    weak = []
    for at, word in enumerate(found):
        if at >= 2 and all(is_unspaced(each[0]) for each in found[at - 2 : at + 1]):
            strong.append(joined(joined(*hashes[at - 2 : at]), hashes[at]))
        codes = [EDGE, *map(ord, word), EDGE] if is_in_run(word[0]) else []
        for n in (3, 4, 5):
            weak += [mixed(2 << 32, codes[i : i + n]) for i in range(len(codes) - n + 1)]
    return {(each & 0xFFFFFFFE or 2) + 1 for each in strong} | {e & 0xFFFFFFFE or 2 for e in weak}


def linear_probabilities(model, text):
    table = np.zeros((len(model.keys), len(model.labels)))
    table[np.repeat(np.arange(len(table)), model.lengths), model.columns] = model.values()
    keys = feature_keys(text)
    sums = table[np.isin(model.keys, list(keys))].sum(axis=0) / math.sqrt(len(keys))
    return dict(zip(model.labels, model.link.probabilities(sums[None])[0], strict=True))


def learn(batch, values, first, label_weights, offset, orders, rates):
    """Each feature's weights, times its value, after a pass in each order."""
    weights, squares = np.zeros((len(values), len(label_weights))), np.ones(len(values))
    rests = np.zeros(len(batch.scales), int)
    for order, (first_rate, last_rate) in zip(orders, rates, strict=True):
        for visit, text in enumerate(order):
            if rests[text]:
                rests[text] -= 1
                continue
            rows = batch.rows[batch.offsets[text] : batch.offsets[text + 1]]
            labels = batch.labels[batch.label_offsets[text] : batch.label_offsets[text + 1]]
            inputs = values[rows] * batch.scales[text]
            signs = np.where(np.isin(first + np.arange(len(label_weights)), labels), 1, -1)
            shortfalls = 1 - signs * (inputs @ weights[rows] + offset)
            if (worst := shortfalls.max()) <= 0.1:
                rests[text] = 2 if worst < 0.03 else worst < 0.07
                continue
            costs = np.where(signs > 0, label_weights, batch.weights[text])
            gradient = np.outer(inputs, signs * costs * shortfalls.clip(0))
            squares[rows] += (gradient**2).sum(axis=1)
            rate = first_rate + (last_rate - first_rate) * visit / len(order)
            weights[rows] += rate * gradient / np.sqrt(squares[rows, None])
    return weights * values[:, None]


def fasttext_probabilities(model, text):
    """Of every label, also those that fastText's search of the tree gives up on."""
    given, size = model.arguments, len(model.entries) - len(model.labels)
    tokens = [*text.encode().replace(b"\0", b" ").split(), b"</s>"]
    line = [
        token
        for token in tokens[: tokens.index(b"</s>") + 1]
        if token in model.entries[:size]
        or not (token in model.entries or token.startswith(b"__label__"))
    ]
    buckets = word_ngram_buckets(line, given.word_ngrams, given.buckets)
    for word in line[:-1]:
        buckets += ngram_buckets(word, given.min_n, given.max_n, given.buckets)
    kept = list(range(given.buckets) if model.kept_buckets is None else model.kept_buckets)
    rows = [model.entries.index(word) for word in line if word in model.entries]
    rows += [size + kept.index(bucket) for bucket in buckets if bucket in kept]
    count = len(line) + len(buckets) if model.counts_dropped else len(rows)
    scores = model.output @ model.input[np.array(rows)].sum(axis=0, dtype=float) / count
    if given.loss == 3:
        chances = np.exp(scores - scores.max()) / np.exp(scores - scores.max()).sum() + 1e-5
    elif given.loss == 1:
        chances, tree = np.ones(2 * len(scores) - 1), label_tree(model.label_counts)
        for place in reversed(range(len(tree))):
            turn = 1 / (1 + np.exp(scores[place // 2] * (-1 if place % 2 else 1)))
            chances[tree[place]] = chances[len(scores) + place // 2] * (turn + 1e-5)
    else:
        stepped = 1 / (1 + np.exp(8 - np.floor((scores + 8) * 32) / 32))
        chances = np.where(abs(scores) > 8, scores > 0, stepped) + 1e-5
    return dict(zip(model.labels, chances.clip(max=1), strict=False))
