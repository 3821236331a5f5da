"""The plain way to choose a WordPiece entry: try each, and cut every word again."""

import math


def count_tokens(counts, vocabulary):
    return sum(count * length_of(word, vocabulary) for word, count in counts.items())


def length_of(word, vocabulary, prefix=""):
    """Infinite for a word that would be [UNK]."""
    if not word:
        return 0
    for end in range(len(word), 0, -1):
        if prefix + word[:end] in vocabulary:
            return 1 + length_of(word[end:], vocabulary, "##")
    return math.inf


def best_saving(counts, vocabulary):
    candidates = {
        "##" * (start > 0) + word[start:end]
        for word in counts
        for start in range(len(word))
        for end in range(start + 2, len(word) + 1)
    }
    fewest = min(count_tokens(counts, vocabulary | {candidate}) for candidate in candidates)
    return count_tokens(counts, vocabulary) - fewest
