"""Small trained tokenizers of every kind, and text that probes their borders."""

import functools
import random

from hypothesis import strategies

from subword import BPE, ByteBPE, CharNGram, WordPiece

#: One of each class of character that some rule treats in its own way, and some words.
BITS = [
    *"abcdeABSsT019 \n\t\r\v\x00\x1c\x7f'.,=/_\\#<>-",
    *"  \n",
    *"éÉßİΣжЖ字語한ー²€—«»“\u0301\u0338\u0323\u00a0\u0085\u2003\u3000\u200b\ufffd\ufdfa😀",
    *["'s", "'LL", "'re", "abc", "the", " the", "##", "[UNK]", "</s>", "\r\n", "12345"],
]
texts = strategies.lists(strategies.sampled_from(BITS), max_size=60).map("".join)

SETTINGS = {
    "bpe": (BPE, {"merges": 200}),
    "bpe-bytes": (BPE, {"merges": 200, "byte_fallback": True, "max_alphabet": 30}),
    "bpe-folded": (BPE, {"merges": 200, "lowercase": True, "normalization": "NFKC"}),
    "bpe-longest": (BPE, {"merges": 200, "segmentation": "longest-match", "max_alphabet": 40}),
    "gpt2": (ByteBPE, {"merges": 200}),
    "cl100k": (ByteBPE, {"merges": 200, "pattern": "cl100k"}),
    "o200k": (ByteBPE, {"merges": 200, "pattern": "o200k", "special_tokens": ["<|end|>"]}),
    "own-pattern": (ByteBPE, {"merges": 200, "pattern": r"\p{L}+|\d|[^\p{L}\d]+"}),
    "wordpiece": (WordPiece, {"merges": 200, "max_alphabet": 50}),
    "uncased": (WordPiece, {"merges": 200, "lowercase": True, "strip_accents": True}),
    "composed": (WordPiece, {"merges": 200, "normalization": "NFC", "score": "likelihood"}),
    "ngrams": (CharNGram, {"min_n": 2, "max_n": 5}),
    "hashed": (CharNGram, {"min_n": 1, "max_n": 4, "buckets": 1000}),
}


def random_texts(count, length, seed=0):
    chooser = random.Random(seed)
    return ["".join(chooser.choices(BITS, k=chooser.randint(0, length))) for _ in range(count)]


@functools.cache
def trained(name):
    cls, options = SETTINGS[name]
    return cls.train_from_iterator(random_texts(600, 60), **options)
