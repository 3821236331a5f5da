"""Phrases, the plain way: count every pair of neighbours afresh for each merge."""

import math
import string
from collections import Counter
from fractions import Fraction
from itertools import pairwise

from subword.textbook import merge_pair


def learn(lines, merges, score="frequency", min_frequency=2):
    """Each merge as (left, right, count). Among equals, the pair that comes first wins."""
    sentences, learned, refused = [line.split() for line in lines], [], set()
    seen = Counter(word for words in sentences for word in words)
    total = seen.total()
    while len(learned) < merges:
        alone = Counter(word for words in sentences for word in words)
        pairs = Counter(
            pair
            for words in sentences
            for pair in pairwise(words)
            if all(any(map(str.isalnum, word)) for word in pair)
        )
        scores = {
            (a, b): Fraction(count, alone[a] * alone[b]) if score == "likelihood" else count
            for (a, b), count in pairs.items()
            if count >= min_frequency and (a, b) not in refused
        }
        for best in sorted(scores, key=scores.get, reverse=True):
            if score != "association" or is_phrase(*best, pairs[best], seen, total):
                break
            refused.add(best)
        else:
            break
        seen.setdefault(" ".join(best), pairs[best])
        learned.append((*best, pairs[best]))
        sentences = [merge_pair(words, best, " ".join(best)) for words in sentences]
    return learned


def is_phrase(a, b, count, seen, total):
    is_short_form = a.endswith(".") and seen[a[:-1]] < seen[a]
    if b[0] in string.punctuation or (a[-1] in string.punctuation and not is_short_form):
        return False
    if (bare := f"{a} {b}".strip(string.punctuation)) != f"{a} {b}":
        return bare in seen
    information = math.log(count * total / (seen[a] * seen[b])) / math.log(total / count)
    return information >= (0.7 if max(seen[a], seen[b]) / total > 1 / 2000 else 0.55)


def join(line, merges):
    words = line.split()
    for pair in merges:
        words = merge_pair(words, pair, " ".join(pair))
    return [word.replace(" ", "_") for word in words]
