"""Seeded text whose words follow Zipf's law, as real ones do."""

import random


def made_up_lines(seed, *, lines=300, letters="abcdefgh_é", distinct=200):
    rng = random.Random(seed)
    words = ["".join(rng.choices(letters, k=rng.randint(1, 8))) for _ in range(distinct)]
    weights = [1 / rank for rank in range(1, distinct + 1)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(1, 12))) for _ in range(lines)]


def write_lines(path, lines):
    path.write_bytes("".join(line + "\n" for line in lines).encode())
    return path
