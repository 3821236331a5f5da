"""Unigram the plain way: list every cut of a word, and score each."""

from collections import Counter
from itertools import groupby

UNKNOWN = None


def cuts(word, scores):
    """Every way to spell a word. A character that is no piece may be unknown."""
    if not word:
        return [[]]
    firsts = [(word[:end], word[:end]) for end in range(1, len(word) + 1) if word[:end] in scores]
    if word[0] not in scores:
        firsts.append((UNKNOWN, word[0]))
    return [[first, *rest] for first in firsts for rest in cuts(word[len(first[1]) :], scores)]


def ranked(word, scores, unknown_score):
    """(tokens, score) for every cut, best first. Of equals, the longer last piece goes first."""

    def total(cut):
        return sum(scores.get(piece, unknown_score) for piece, _ in cut)

    def order(cut):
        return total(cut), [len(text) for _, text in reversed(cut)]

    return [(_fused(cut), total(cut)) for cut in sorted(cuts(word, scores), key=order)[::-1]]


def _fused(cut):
    runs = groupby(piece for piece, _ in cut)
    return [token for piece, run in runs for token in (run if piece else ["<unk>"])]


def tally(words, costs):
    """By piece: its uses on the cheapest cuts, and the extra cost of doing without each use."""
    uses, losses = Counter(), Counter()
    scores = {piece: -cost for piece, cost in costs.items()}
    for word, count in words.items():
        (best, most), *others = [(_placed(cut), score) for cut, score in ranked(word, scores, 0)]
        for start, piece in best:
            uses[piece] += count
            if len(piece) > 1:
                rival = max(score for cut, score in others if (start, piece) not in cut)
                losses[piece] += count * (most - rival)
    return uses, losses


def _placed(pieces):
    return [(len("".join(pieces[:place])), piece) for place, piece in enumerate(pieces)]
