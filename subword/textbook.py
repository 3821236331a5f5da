"""The algorithms in plain Python, to be read: try `print(inspect.getsource(learn_merges))`.

They are slow, and check no arguments. The tests hold the fast classes to their results.
"""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from random import Random
from typing import TypeVar

__all__ = [
    "apply_merges",
    "char_ngrams",
    "count_pairs",
    "hash_ngram",
    "learn_merges",
    "longest_match",
    "merge_in_order",
    "merge_pair",
    "noise_words",
    "skipgram_step",
    "subsample",
    "to_symbols",
    "windows",
    "wordpiece",
]

T = TypeVar("T")
Pair = tuple[str, str]

# Character n-grams


def char_ngrams(word: str, *, min_n: int = 3, max_n: int = 6) -> list[str]:
    """A word's subwords in fastText: each run of characters once, and then the whole word.

    >>> char_ngrams("where", max_n=3)
    ['<wh', 'whe', 'her', 'ere', 're>', '<where>']
    """
    wrapped = f"<{word}>"
    ngrams = []
    for start in range(len(wrapped)):
        for end in range(start + min_n, min(start + max_n, len(wrapped)) + 1):
            ngram = wrapped[start:end]
            if ngram not in ngrams and ngram != wrapped:
                ngrams.append(ngram)
    return [*ngrams, wrapped]


def hash_ngram(ngram: str) -> int:
    """fastText's hash (FNV-1a). An n-gram's bucket is its remainder by the number of buckets.

    >>> hash_ngram("<wh") % 2_000_000
    167652
    """
    value = 2166136261
    for byte in ngram.encode():
        signed = byte - 256 if byte >= 128 else byte  # as C++ reads a char
        value = (value ^ signed) * 16777619 % 2**32
    return value


# Byte pair encoding: learning


def learn_merges(
    counts: Mapping[str, int],
    merges: int,
    *,
    end_of_word: str | None = "_",
    tie_break: str = "first-seen",
    min_frequency: int = 2,
) -> list[Pair]:
    """Make one symbol of the commonest pair of neighbours, `merges` times or until none is left.

    A tie goes to the pair that is met first; or with "lowest-id", to that of the oldest symbols.

    >>> learn_merges({"fast": 4, "tall": 5}, 3)
    [('t', 'a'), ('ta', 'l'), ('tal', 'l')]
    """
    marker = end_of_word or ""
    if all(word.endswith(marker) for word in counts):  # typed in, as the book does
        counts = {word.removesuffix(marker): count for word, count in counts.items()}
    words = [to_symbols(word, end_of_word) for word in counts]
    symbols = to_symbols("".join(sorted(set("".join(counts)))), end_of_word)
    learned: list[Pair] = []
    while len(learned) < merges:
        pairs = count_pairs(words, counts.values())
        most = max(pairs.values(), default=0)
        if not pairs or most < min_frequency:
            break
        tied = [pair for pair in pairs if pairs[pair] == most]
        oldest = min(tied, key=lambda pair: [symbols.index(symbol) for symbol in pair])
        left, right = {"first-seen": tied[0], "lowest-id": oldest}[tie_break]
        words = [merge_pair(word, (left, right), left + right) for word in words]
        symbols.append(left + right)
        learned.append((left, right))
    return learned


def to_symbols(word: str, end_of_word: str | None = "_") -> list[str]:
    """A word's characters and the end-of-word symbol. A backslash marks its like in the text.

    >>> print(*to_symbols("a_b"))
    a \\_ b _
    """
    if end_of_word is None:
        return list(word)
    letters = ["\\" + letter if letter in (end_of_word, "\\") else letter for letter in word]
    return [*letters, end_of_word]


def count_pairs(words: Iterable[Sequence[T]], counts: Iterable[int]) -> Counter[tuple[T, T]]:
    """How often each pair of neighbours occurs, in the order in which they are first met.

    >>> count_pairs([["a", "a", "a", "b"]], [5])
    Counter({('a', 'a'): 10, ('a', 'b'): 5})
    """
    pairs: Counter[tuple[T, T]] = Counter()
    for word, count in zip(words, counts, strict=True):
        for pair in pairwise(word):
            if count:
                pairs[pair] += count
    return pairs


def merge_pair(word: Sequence[T], pair: tuple[T, T], merged: T) -> list[T]:
    """Replace a pair, from left to right. Whole symbols are compared, and never their text.

    >>> merge_pair(["ab", "c", "b", "c"], ("b", "c"), "bc")
    ['ab', 'c', 'bc']
    """
    result, place = [], 0
    while place < len(word):
        found = tuple(word[place : place + 2]) == pair
        result.append(merged if found else word[place])
        place += 2 if found else 1
    return result


# Cutting a word


def apply_merges(word: str, merges: Iterable[Pair], *, end_of_word: str | None = "_") -> list[str]:
    """Cut a word as BPE does: start from its characters, and replay the merges.

    >>> apply_merges("abc", [("b", "c"), ("a", "b")])
    ['a', 'bc', '_']
    """
    return merge_in_order(to_symbols(word, end_of_word), merges)


def merge_in_order(
    symbols: Iterable[str],
    merges: Iterable[Pair],
    *,
    passes_over: Callable[[], bool] | None = None,
) -> list[str]:
    """Of the neighbours that have a merge, join those that were learned first, until none is left.

    For BPE-dropout, `passes_over` is asked afresh about each of them at every step.

    >>> merge_in_order(["a", "b", "c"], [("b", "c"), ("a", "bc")])
    ['abc']
    """
    ranks: dict[Pair, int] = {}
    for rank, (left, right) in enumerate(merges):
        ranks.setdefault((left, right), rank)
    symbols = list(symbols)
    while candidates := [
        (ranks[pair], place)
        for place, pair in enumerate(pairwise(symbols))
        if pair in ranks and not (passes_over and passes_over())
    ]:
        _, place = min(candidates)
        symbols[place : place + 2] = [symbols[place] + symbols[place + 1]]
    return symbols


def longest_match(word: str, tokens: Container[str], *, end_of_word: str | None = "_") -> list[str]:
    """Cut a word as the book does: take the longest token that fits, and go on from its end.

    An unknown character costs one `[UNK]`, and the rest of the word survives.

    >>> longest_match("ab9c", {"a", "b", "c", "_", "ab", "c_"})
    ['ab', '[UNK]', 'c_']
    """
    symbols = to_symbols(word, end_of_word)
    pieces, start = [], 0
    while start < len(symbols):
        for end in range(len(symbols), start, -1):
            piece = "".join(symbols[start:end])
            if piece in tokens:
                break
        pieces.append(piece if piece in tokens else "[UNK]")
        start = end
    return pieces


def wordpiece(word: str, tokens: Container[str]) -> list[str]:
    """BERT's longest match. Later pieces start with `##`, and one miss loses the whole word.

    >>> wordpiece("lovely", {"love", "##ly"}), wordpiece("love9", {"love", "##ly"})
    (['love', '##ly'], ['[UNK]'])
    """
    pieces, start = [], 0
    while start < len(word):
        prefix = "##" if start else ""
        for end in range(len(word), start, -1):
            if prefix + word[start:end] in tokens:
                break
        else:
            return ["[UNK]"]
        pieces.append(prefix + word[start:end])
        start = end
    return pieces


# Skip-gram. A word is its id, and `counts[id]` is how often it occurs


def subsample(
    corpus: Iterable[Sequence[int]], counts: Sequence[int], threshold: float, rng: Random
) -> list[list[int]]:
    """Keep each occurrence with probability sqrt(threshold / its word's share of the text).

    >>> subsample([[0, 0, 0, 0, 0, 0, 0, 0, 0, 1]], [9, 1], 0.1, Random(0))
    [[0, 0, 1]]
    """
    total = sum(counts)
    return [
        [word for word in sentence if rng.random() < math.sqrt(threshold * total / counts[word])]
        for sentence in corpus
    ]


def windows(corpus: Iterable[Sequence[T]], window: int, rng: Random) -> list[tuple[T, list[T]]]:
    """Each word that has a neighbour, and its contexts: the words within a random radius of it.

    >>> windows([[4, 5, 6], [7]], 1, Random(0))
    [(4, [5]), (5, [4, 6]), (6, [5])]
    """
    examples = []
    for sentence in corpus:
        if len(sentence) > 1:
            for i, center in enumerate(sentence):
                radius = rng.randint(1, window)
                before, after = sentence[max(0, i - radius) : i], sentence[i + 1 : i + 1 + radius]
                examples.append((center, [*before, *after]))
    return examples


def noise_words(
    all_contexts: Iterable[Sequence[int]],
    counts: Sequence[int],
    negatives: int,
    rng: Random,
    *,
    exponent: float = 0.75,
) -> Iterator[list[int]]:
    """For each centre, `negatives` words per context, drawn by count**exponent. None is a context.

    >>> list(noise_words([[1], [2, 2]], [0, 3, 8], 2, Random(0)))
    [[2, 2], [1, 1, 1, 1]]
    """
    words = [word for word, count in enumerate(counts) if count]
    totals = list(accumulate(counts[word] ** exponent for word in words))
    for contexts in all_contexts:
        if all(word in contexts for word in words):
            raise ValueError("the contexts cover the vocabulary, so no word is left for noise")
        noise: list[int] = []
        while missing := negatives * len(contexts) - len(noise):
            drawn = rng.choices(words, cum_weights=totals, k=missing)
            noise += [word for word in drawn if word not in contexts]
        yield noise


def skipgram_step(
    inputs: list[list[float]],
    outputs: list[list[float]],
    subwords: Sequence[int],
    context: int,
    noise: Sequence[int],
    rate: float,
) -> float:
    """Teach a centre word to tell a context from noise, in place. Returns the loss before the step.

    `inputs` has a vector for each subword, and `outputs` one for each word. The centre's vector is
    the sum of those of its `subwords`.

    >>> inputs, outputs = [[0.5, 0.0], [0.0, 0.5]], [[0.0, 0.0], [0.0, 0.0]]
    >>> [round(skipgram_step(inputs, outputs, [0, 1], 0, [1], 0.5), 2) for _ in range(4)]
    [1.39, 1.27, 1.13, 0.96]
    """
    dimensions = range(len(outputs[context]))
    center = [sum(inputs[subword][d] for subword in subwords) for d in dimensions]
    loss, errors = 0.0, []
    for word, label in [(context, 1), *((word, 0) for word in noise)]:
        score = sum(center[d] * outputs[word][d] for d in dimensions)
        chance = 1 / (1 + math.exp(-score))  # that the word is a true context
        loss += math.log(1 + math.exp(-score if label else score))
        errors.append((word, label - chance))
    for d in dimensions:
        change = rate * sum(error * outputs[word][d] for word, error in errors)
        for word, error in errors:
            outputs[word][d] += rate * error * center[d]
        for subword in subwords:
            # They share it, so that a long word learns no faster than a short one.
            inputs[subword][d] += change / len(subwords)
    return loss
