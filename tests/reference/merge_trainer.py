"""The textbook's merge training, on ids and with every option of the fast trainer."""

from collections import Counter
from fractions import Fraction

from subword.textbook import count_pairs, merge_pair


def ranked_pairs(words, counts, *, min_frequency, tie_break, score):
    """The (pair, count) that may be merged, best first."""
    pairs, totals = count_pairs(words, counts), Counter()
    for word, count in zip(words, counts, strict=True):
        for symbol in word:
            totals[symbol] += count

    def rank(pair):
        divisor = totals[pair[0]] * totals[pair[1]] if score == "likelihood" else 1
        return -Fraction(pairs[pair], divisor)

    # The counter is in first-seen order, and sorting keeps the order of equals.
    in_tie_order = sorted(pairs) if tie_break == "lowest-id" else list(pairs)
    frequent = [pair for pair in in_tie_order if pairs[pair] >= min_frequency and -1 not in pair]
    return [(pair, pairs[pair]) for pair in sorted(frequent, key=rank)]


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
                words = [merge_pair(word, pair, tokens.index(token)) for word in words]
                break
        else:
            break
    return merges
