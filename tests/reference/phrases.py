"""Phrases, the plain way: count every pair of neighbours afresh for each merge."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise


def learn(lines, merges, score="frequency", min_frequency=2):
    """Each merge as (left, right, count). Among equals, the pair that comes first wins."""
    sentences, learned = [line.split() for line in lines], []
    while len(learned) < merges:
        alone = Counter(word for words in sentences for word in words)
        pairs = Counter(
            pair
            for words in sentences
            for pair in pairwise(words)
            if all(any(map(str.isalnum, word)) for word in pair)
        )
        scores = {
            (a, b): count if score == "frequency" else Fraction(count, alone[a] * alone[b])
            for (a, b), count in pairs.items()
            if count >= min_frequency
        }
        if not scores:
            break
        best = max(scores, key=scores.get)
        learned.append((*best, pairs[best]))
        sentences = [merge(words, best) for words in sentences]
    return learned


def merge(words, pair):
    merged = []
    for word in words:
        if merged and (merged[-1], word) == pair:
            merged[-1] = " ".join(pair)
        else:
            merged.append(word)
    return merged


def join(line, merges):
    words = line.split()
    for pair in merges:
        words = merge(words, pair)
    return [word.replace(" ", "_") for word in words]
