"""Tiny models of SentencePiece's kind, and texts on which their steps meet."""

import base64
import json
import random

import numpy as np

from subword.formats import sentencepiece as format

RULES = {
    "\t": " ",
    "\xa0": " ",
    "\x01": "",
    "\r": " ",
    "ﬁ": "fi",
    "½": "1/2",
    "\u0600": "b",
    "e\u0301": "é",
    "\xb4": " \u0301",
    "\u0340": "\u0300",
    "ｶ": "a  b ",
    "ｶﾞ": "c",
}
FRAGMENTS = [
    *"      aaabbcefi..1-é>\n\0▁字𐐀\u0301\u200d\x85\ufdd0\ufdd1\ufffd",
    *(*RULES, "\r\n", "ab", "the", "''", "<s>", "<0x41>", "[unused0]", "Σ"),
]
PIECES = [
    *"▁abcefi.1>",
    *("▁a", "ab", "▁ab", "ba", "aba", "..", "...", "fi", "▁▁", "▁▁▁", ">▁", ">▁a"),
]


def mixed_texts(count=300, seed=0):
    """Short ones, and a few that cross the encode loop's windows."""
    draw = random.Random(seed)
    lengths = [*draw.choices(range(9), k=count), 700, 700]
    return ["".join(draw.choices(FRAGMENTS, k=length)) for length in lengths]


def by_hand(kind, *, ties=False, **settings):
    """A .model whose scores add up exactly, with a user-defined piece."""
    names = [f"<0x{byte:02X}>" for byte in range(256 * settings.get("byte_fallback", False))]
    pieces = ["<unk>", "<s>", "-ﬁ", *names, *PIECES]
    types = [format.UNKNOWN, format.CONTROL, format.USER_DEFINED, *[format.BYTE] * len(names)]
    scores = -np.random.default_rng(0).permutation(len(pieces)) % (3 if ties else 999) / -4 - 1
    normalizer = format.Normalizer(format.make_charsmap(RULES), True, True, True)
    return format.format_model(
        format.Model(
            kind=kind,
            pieces=pieces,
            scores=scores,
            types=np.array(types + [format.NORMAL] * len(PIECES)),
            **{"normalizer": normalizer, **settings},
        )
    )


def with_every_step():
    """A tokenizer.json."""
    charsmap = base64.b64encode(format.make_charsmap(RULES)).decode()
    marks = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": True}
    normalizers = [
        {"type": "Precompiled", "precompiled_charsmap": charsmap},
        {"type": "Strip", "strip_left": True, "strip_right": True},
        {"type": "Replace", "pattern": {"Regex": "a+"}, "content": "a"},
        {"type": "Prepend", "prepend": "b"},
    ]
    decoders = [
        marks,
        {"type": "Replace", "pattern": {"String": "a"}, "content": "b"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]
    return json.dumps(
        {
            "normalizer": {"type": "Sequence", "normalizers": normalizers},
            "pre_tokenizer": marks,
            "decoder": {"type": "Sequence", "decoders": decoders},
            "model": {"unk_id": 0, "vocab": [["<unk>", 0.0], ["▁", -1.5], ["a", -2e-1]]},
        }
    )
