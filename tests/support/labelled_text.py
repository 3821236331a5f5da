"""Made-up labelled texts, and small files of fastText's that are written without it."""

import random
import struct

import numpy as np

TOPICS = {
    "fruit": ["fig", "pear", "ripe", "Orchard", "süß", "果物"],
    "fish": ["cod", "trout", "fin", "Harbour", "рыба", "魚"],
    "tool": ["saw", "drill", "sharp", "Workshop", "망치", "ค้อน"],
}
FILLERS = ["the", "a", "of", "and", "old", "new", "very", "is", "it's", "here,", "there!"]


def examples(count, seed=0, topics=TOPICS, noise=0.0):
    """(text, label). With the chance `noise`, a text's words are another label's."""
    chooser, names = random.Random(seed), list(topics)
    for _ in range(count):
        label = chooser.choice(names)
        source = chooser.choice(names) if chooser.random() < noise else label
        words = chooser.choices(topics[source], k=2) + chooser.choices(FILLERS, k=4)
        yield " ".join(chooser.sample(words, len(words))), label


def columns(pairs):
    """As the keywords of `train_classifier` and `evaluate`."""
    texts, labels = zip(*pairs, strict=True)
    return {"data": list(texts), "labels": list(labels)}


def write_lines(path, pairs):
    path.write_text("".join(f"__label__{label} {text}\n" for text, label in pairs), "utf-8")
    return path


def write_fasttext(path, *, loss=3, dim=5, order=2, min_n=1, max_n=3, kept=None, labels=5, seed=0):
    """A supervised model of random weights: a `.bin`, or with `kept` buckets an `.ftz`."""
    draw, buckets = np.random.default_rng(seed), 40
    words = ["</s>", *TOPICS["fruit"], "the"]
    entries = [(word, 1, 0) for word in words]
    counts = sorted(draw.integers(1, 5, labels), reverse=True)
    entries += [(f"__label__{number}", count, 1) for number, count in enumerate(counts)]
    arguments = dim, 5, 5, 1, 5, order, loss, 3, buckets, min_n, max_n, 100, 1e-4
    data = struct.pack("<14id", 793712314, 12, *arguments)
    data += struct.pack("<3i2q", len(entries), len(words), labels, 99, -1 if kept is None else kept)
    data += b"".join(word.encode() + struct.pack("<xqb", *rest) for word, *rest in entries)

    def floats(count):
        return (2 * draw.standard_normal(count)).astype("<f4").tobytes()

    def dense(rows):
        return struct.pack("<?2q", False, rows, dim) + floats(rows * dim)

    def quantized(rows):
        parts = (dim + 1) // 2
        head = struct.pack("<2?2qi", True, True, rows, dim, rows * parts) + draw.bytes(rows * parts)
        quantizer = struct.pack("<4i", dim, parts, 2, 2 - dim % 2) + floats(256 * dim)
        norms = draw.bytes(rows) + struct.pack("<4i", 1, 1, 1, 1)
        return head + quantizer + norms + draw.random(256).astype("<f4").tobytes()

    if kept is None:
        data += dense(len(words) + buckets) + dense(labels)
    else:
        pairs = np.stack([draw.permutation(buckets)[:kept], draw.permutation(kept)], axis=1)
        data += pairs.astype("<i4").tobytes() + quantized(len(words) + kept) + quantized(labels)
    path.write_bytes(data)
    return path
