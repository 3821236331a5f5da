"""Smaller vocabularies: the earliest tokens (`truncate`), or those that a corpus uses (`prune`)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from subword._util.checks import check_int
from subword._util.progress import Progress
from subword.corpus.reader import Chunk, Corpus
from subword.errors import SettingError, no_words
from subword.text.template import Part

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

T = TypeVar("T", bound="Tokenizer")


def truncate(tokenizer: T, vocab_size: int) -> T:
    vocab, vocab_size = tokenizer.vocab, check_int("vocab_size", vocab_size)
    if tokenizer.num_ids > len(vocab.tokens):
        raise SettingError(
            "a hashed CharNGram can't be truncated: its buckets' ids follow its words'; use prune"
        )
    if vocab_size > len(vocab):
        raise SettingError(
            f"vocab_size {vocab_size} is more than the {len(vocab)} tokens that there are; "
            "give a smaller one, or use extend"
        )
    lineage = tokenizer.lineage()
    kept = always_kept(tokenizer)
    if vocab_size < len(kept):
        raise SettingError(
            f"vocab_size {vocab_size} is too small: the alphabet with the special, added and "
            f"unused tokens needs at least {len(kept)}"
        )
    for id, token in enumerate(vocab.tokens):
        if len(kept) == vocab_size:
            break
        # In a model that we trained, a token's parts come before it, so this is the token alone.
        needed = lineage.missing_for(id, kept)
        if token is not None and len(kept) + len(needed) <= vocab_size:
            kept |= needed
    mask = _as_mask(kept, len(vocab.tokens))
    end = max(kept, default=-1) + 1
    tokens = [token if id in kept else None for id, token in enumerate(vocab.tokens[:end])]
    smaller = vocab.with_tokens(tokens, (vocab.counts * mask)[:end])
    return tokenizer.renumbered(np.where(mask, np.arange(len(mask)), -1), vocab=smaller)


def prune(
    tokenizer: T, corpus: Corpus, min_count: int, threads: int | None, progress: Progress
) -> tuple[T, np.ndarray]:
    check_int("min_count", min_count, minimum=1, maximum=2**63 - 1)
    size, lineage = len(tokenizer.vocab.tokens), tokenizer.lineage()
    kept = always_kept(tokenizer)
    uses = _count_uses(tokenizer, corpus, threads=threads, progress=progress)
    for id in np.flatnonzero(uses[:size] >= min_count).tolist():
        kept |= lineage.missing_for(id, kept)
    mask = _as_mask(kept, tokenizer.num_ids)
    # These are a hashed CharNGram's buckets, which any unseen word may need.
    mask[size:] = True
    new_ids = np.where(mask, np.cumsum(mask) - 1, -1)
    moved = _moved(tokenizer, {id: int(new_ids[id]) for id in sorted(kept)})
    return tokenizer.renumbered(new_ids, **moved), new_ids


def always_kept(tokenizer: Tokenizer) -> set[int]:
    kept, lineage = set[int](), tokenizer.lineage()
    for id in tokenizer.reserved_ids | tokenizer.symbol_ids():
        kept |= lineage.missing_for(id, kept)
    return kept


def _as_mask(ids: Iterable[int], size: int) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[list(ids)] = True
    return mask


def _count_uses(tokenizer: Tokenizer, corpus: Corpus, **pacing: Any) -> np.ndarray:
    """By id, how often encoding gives it."""
    ways = [tokenizer.encode_chunk]
    if tokenizer.keeps_whitespace:
        # Line ends are data to it, and it may be given whole files or their lines.
        ways.append(partial(tokenizer.encode_chunk, as_one_text=True))

    def encode(chunk: Chunk) -> list[np.ndarray]:
        return [way(chunk).values for way in ways]

    uses, has_words = np.zeros((len(ways), tokenizer.num_ids), np.int64), False
    for chunk, encodings in corpus.map(encode, tokenizer.line_cut(), "Counting tokens", **pacing):
        for counts, ids in zip(uses, encodings, strict=True):
            np.add.at(counts, ids, 1)
        has_words = has_words or bool(chunk.data.decode().strip())
    if not has_words:
        raise no_words()
    return uses.max(axis=0)


def _moved(tokenizer: Tokenizer, new_ids: dict[int, int]) -> dict[str, Any]:
    """All that a tokenizer holds by id, for the ids that are kept."""
    vocab, template, kept = tokenizer.vocab, tokenizer.template, list(new_ids)
    slots = {new_ids[id]: number for id, number in vocab.slots.items()}

    def layout(parts: tuple[Part, ...]) -> tuple[Part, ...]:
        return tuple((item if isinstance(item, str) else new_ids[item], n) for item, n in parts)

    return {
        "vocab": vocab.with_tokens(vocab.to_tokens(kept), vocab.counts[kept], slots),
        "added": [replace(token, id=new_ids[token.id]) for token in tokenizer.added],
        "template": replace(template, single=layout(template.single), pair=layout(template.pair)),
    }
