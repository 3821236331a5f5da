"""The textbook's merge training: count every pair afresh before each merge."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise


def ranked_pairs(words, counts, *, min_frequency, tie_break, score):
    """The (pair, count) that may be merged, best first."""
    pairs, totals = Counter(), Counter()
    for word, count in zip(words, counts, strict=True):
        for symbol in word:
            totals[symbol] += count
        for pair in pairwise(word):
            if count and -1 not in pair:
                pairs[pair] += count

    def rank(pair):
        divisor = totals[pair[0]] * totals[pair[1]] if score == "likelihood" else 1
        return -Fraction(pairs[pair], divisor)

    # The counter is in first-seen order, and sorting keeps the order of equals.
    in_tie_order = sorted(pairs) if tie_break == "lowest-id" else list(pairs)
    frequent = [pair for pair in in_tie_order if pairs[pair] >= min_frequency]
    return [(pair, pairs[pair]) for pair in sorted(frequent, key=rank)]


def merge_word(word, pair, result):
    """Left to right: (0, 0, 0) with the pair (0, 0) and the result 5 is (5, 0)."""
    merged, position = [], 0
    while position < len(word):
        found = tuple(word[position : position + 2]) == pair
        merged.append(result if found else word[position])
        position += 2 if found else 1
    return merged


def learn_merges(
    words,
    counts,
    tokens,
    *,
    join,
    is_reserved,
    max_merges,
    max_tokens,
    min_frequency=2,
    tie_break="first-seen",
    score="frequency",
):
    """The (left, right, result, count) of each merge. `tokens` grows in place."""
    merges = []
    while len(merges) != max_merges and (max_tokens is None or len(tokens) < max_tokens):
        ranked = ranked_pairs(
            words, counts, min_frequency=min_frequency, tie_break=tie_break, score=score
        )
        for pair, count in ranked:
            token = join(tokens[pair[0]], tokens[pair[1]])
            if not is_reserved(token):
                if token not in tokens:
                    tokens.append(token)
                merges.append((*pair, tokens.index(token), count))
                words = [merge_word(word, pair, tokens.index(token)) for word in words]
                break
        else:
            break
    return merges
