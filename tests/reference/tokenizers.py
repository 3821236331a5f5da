"""How each model cuts a word, the plain way. Words come from the splitting twin."""

from subword import textbook
from subword.textbook import merge_in_order
from subword.tokenizers.spelling import BYTE_CHARACTERS
from tests.reference.splitting import words


def unknown(character, tok):
    if "<0x00>" in tok.vocab:
        return [f"<0x{byte:02X}>" for byte in character.encode()]
    return ["[UNK]"]


def bpe(text, tok, **dropout):
    tokens = []
    for word in words(text, tok.splitting):
        symbols = []
        for character, symbol in zip(word, textbook.to_symbols(word), strict=False):
            symbols += [symbol] if symbol in tok.vocab else unknown(character, tok)
        tokens += merge_in_order([*symbols, "_"], tok.merges, **dropout)
    return tokens


def bpe_longest_match(text, tok):
    pieces = set(tok.vocab) - set(tok.vocab.special_tokens)
    return [
        piece
        for word in words(text, tok.splitting)
        for piece in textbook.longest_match(word, pieces)
    ]


def byte_bpe(text, tok, **dropout):
    tokens = []
    for word in words(text, tok.splitting):
        symbols = [BYTE_CHARACTERS[byte] for byte in word.encode()]
        tokens += merge_in_order(symbols, tok.merges, **dropout)
    return tokens


def wordpiece(text, tok):
    tokens = []
    for word in words(text, tok.splitting):
        tokens += ["[UNK]"] if len(word) > 100 else textbook.wordpiece(word, tok.vocab)
    return tokens


def runs(word, min_n, max_n):
    wrapped = f"<{word}>"
    return [
        wrapped[start : start + n]
        for start in range(len(wrapped))
        for n in range(min_n, max_n + 1)
        if start + n <= len(wrapped) and (n > 1 or 0 < start < len(wrapped) - 1)
    ]


def exact_ngrams(text, tok):
    tokens = []
    for word in words(text, tok.splitting):
        subwords = textbook.char_ngrams(word, min_n=tok.min_n, max_n=tok.max_n)
        known = [s for s in subwords if s in tok.vocab and s not in tok.vocab.special_tokens]
        tokens += known or ["[UNK]"]
    return tokens


def hashed_ngram_ids(text, tok):
    ids = []
    for word in words(text, tok.splitting):
        ids += [tok.vocab[word]] if word in tok.vocab else []
        if word != "</s>":
            for ngram in runs(word, tok.min_n, tok.max_n):
                ids.append(len(tok.vocab) + textbook.hash_ngram(ngram) % tok.buckets)
    return ids
