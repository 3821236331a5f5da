"""How each model cuts a word, the plain way. Words come from the splitting twin."""

import itertools

from subword.tokenizers.spelling import BYTE_CHARACTERS
from tests.reference.splitting import words


def merge_in_order(symbols, merges, *, passes_over=lambda: False):
    """Merge the best-ranked pair, leftmost first, until none is left.

    For dropout, `passes_over` is asked afresh about every candidate at every step.
    """
    ranks = {}
    for rank, pair in enumerate(merges):
        ranks.setdefault(pair, rank)
    symbols = list(symbols)
    while True:
        candidates = [
            (ranks[pair], place)
            for place, pair in enumerate(itertools.pairwise(symbols))
            if pair in ranks and not passes_over()
        ]
        if not candidates:
            return symbols
        _, place = min(candidates)
        symbols[place : place + 2] = [symbols[place] + symbols[place + 1]]


def spell(character):
    """With the marker `_`."""
    return "\\" + character if character in "_\\" else character


def unknown(character, tok):
    if "<0x00>" in tok.vocab:
        return [f"<0x{byte:02X}>" for byte in character.encode()]
    return ["[UNK]"]


def bpe(text, tok, **dropout):
    tokens = []
    for word in words(text, tok.splitting):
        symbols = []
        for character in word:
            known = spell(character) in tok.vocab
            symbols += [spell(character)] if known else unknown(character, tok)
        tokens += merge_in_order([*symbols, "_"], tok.merges, **dropout)
    return tokens


def bpe_longest_match(text, tok):
    pieces = {left + right for left, right in tok.merges}
    tokens = []
    for word in words(text, tok.splitting):
        symbols, start = [*map(spell, word), "_"], 0
        while start < len(symbols):
            ends = range(start + 2, len(symbols) + 1)
            end = max((end for end in ends if "".join(symbols[start:end]) in pieces), default=0)
            piece = "".join(symbols[start : end or start + 1])
            tokens += [piece] if piece in tok.vocab else unknown(word[start], tok)
            start = end or start + 1
    return tokens


def byte_bpe(text, tok, **dropout):
    tokens = []
    for word in words(text, tok.splitting):
        symbols = [BYTE_CHARACTERS[byte] for byte in word.encode()]
        tokens += merge_in_order(symbols, tok.merges, **dropout)
    return tokens


def wordpiece(text, tok):
    return [piece for word in words(text, tok.splitting) for piece in _pieces(word, tok.vocab)]


def _pieces(word, vocab):
    pieces, start = [], 0
    while start < len(word):
        prefix = "##" if start else ""
        ends = [end for end in range(start + 1, len(word) + 1) if prefix + word[start:end] in vocab]
        if not ends or len(word) > 100:
            return ["[UNK]"]
        pieces.append(prefix + word[start : ends[-1]])
        start = ends[-1]
    return pieces


def runs(word, min_n, max_n):
    wrapped = f"<{word}>"
    return [
        wrapped[start : start + n]
        for start in range(len(wrapped))
        for n in range(min_n, max_n + 1)
        if start + n <= len(wrapped) and (n > 1 or 0 < start < len(wrapped) - 1)
    ]


def exact_subwords(word, min_n, max_n):
    wrapped = f"<{word}>"
    every = [
        wrapped[start : start + n]
        for start in range(len(wrapped))
        for n in range(min_n, min(max_n, len(wrapped) - start) + 1)
    ]
    return [ngram for ngram in dict.fromkeys(every) if ngram != wrapped] + [wrapped]


def exact_ngrams(text, tok):
    tokens = []
    for word in words(text, tok.splitting):
        subwords = exact_subwords(word, tok.min_n, tok.max_n)
        known = [s for s in subwords if s in tok.vocab and s not in tok.vocab.special_tokens]
        tokens += known or ["[UNK]"]
    return tokens


def fasttext_hash(text):
    value = 2166136261
    for byte in text.encode():
        value = (value ^ (byte | 0xFFFFFF00 if byte >= 0x80 else byte)) * 16777619 % 2**32
    return value


def hashed_ngram_ids(text, tok):
    ids = []
    for word in words(text, tok.splitting):
        ids += [tok.vocab[word]] if word in tok.vocab else []
        if word != "</s>":
            for ngram in runs(word, tok.min_n, tok.max_n):
                ids.append(len(tok.vocab) + fasttext_hash(ngram) % tok.buckets)
    return ids
