"""Smaller vocabularies: the earliest tokens (`truncate`), or those that a corpus uses (`prune`)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from subword._checks import check_int
from subword._progress import Progress, stage
from subword._threads import ordered_map, thread_count
from subword.corpus.reader import CHUNK_SIZE, Chunk, Corpus
from subword.errors import InputError, SettingError
from subword.template import Part
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.byte_bpe import ByteBPE
from subword.tokenizers.lineage import Lineage, reserved_ids, symbol_ids
from subword.tokenizers.merging import MergingTokenizer
from subword.tokenizers.streaming import chunks_for, encode_rows
from subword.vocab import Vocab

T = TypeVar("T", bound=Tokenizer)


def truncate(tokenizer: T, vocab_size: int) -> T:
    vocab, vocab_size = tokenizer.vocab, check_int("vocab_size", vocab_size)
    if tokenizer.num_ids > len(vocab._tokens):
        raise SettingError(
            "a hashed CharNGram can't be truncated: its buckets' ids follow its words'; use prune"
        )
    if vocab_size > len(vocab):
        raise SettingError(
            f"vocab_size {vocab_size} is more than the {len(vocab)} tokens that there are; "
            "give a smaller one, or use extend"
        )
    lineage = Lineage(tokenizer)
    kept = _always_kept(tokenizer, lineage)
    if vocab_size < len(kept):
        raise SettingError(
            f"vocab_size {vocab_size} is too small: the alphabet with the special, added and "
            f"unused tokens needs at least {len(kept)}"
        )
    for id, token in enumerate(vocab._tokens):
        if len(kept) == vocab_size:
            break
        # In a model that we trained, a token's parts come before it, so this is the token alone.
        needed = lineage.missing_for(id, kept)
        if token is not None and len(kept) + len(needed) <= vocab_size:
            kept |= needed
    mask = _as_mask(kept, len(vocab._tokens))
    end = max(kept, default=-1) + 1
    tokens = [token if id in kept else None for id, token in enumerate(vocab._tokens[:end])]
    smaller = vocab._with_tokens(tokens, (vocab.counts * mask)[:end])
    return tokenizer._replace(vocab=smaller, **_merges_within(tokenizer, mask))


def prune(
    tokenizer: T, corpus: Corpus, min_count: int, threads: int | None, progress: Progress
) -> tuple[T, np.ndarray]:
    check_int("min_count", min_count, minimum=1, maximum=2**63 - 1)
    size, lineage = len(tokenizer.vocab._tokens), Lineage(tokenizer)
    kept = _always_kept(tokenizer, lineage)
    uses = _count_uses(tokenizer, corpus, thread_count(threads), progress)
    for id in np.flatnonzero(uses[:size] >= min_count).tolist():
        kept |= lineage.missing_for(id, kept)
    mask = _as_mask(kept, tokenizer.num_ids)
    # These are a hashed CharNGram's buckets, which any unseen word may need.
    mask[size:] = True
    new_ids = np.where(mask, np.cumsum(mask) - 1, -1)
    pruned = tokenizer._replace(
        **_renumbered(tokenizer, {id: int(new_ids[id]) for id in sorted(kept)}),
        **_merges_within(tokenizer, mask),
    )
    return pruned, new_ids


def _always_kept(tokenizer: Tokenizer, lineage: Lineage) -> set[int]:
    kept: set[int] = set()
    for id in reserved_ids(tokenizer) | symbol_ids(tokenizer, lineage):
        kept |= lineage.missing_for(id, kept)
    return kept


def _as_mask(ids: Iterable[int], size: int) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[list(ids)] = True
    return mask


def _merges_within(tokenizer: Tokenizer, kept: np.ndarray) -> dict[str, Any]:
    if not isinstance(tokenizer, MergingTokenizer):
        return {}
    ranks = np.flatnonzero(kept[tokenizer._merge_ids].all(axis=0))
    return {"merges": [tokenizer._merges[rank] for rank in ranks.tolist()]}


def _count_uses(
    tokenizer: Tokenizer, corpus: Corpus, threads: int, progress: Progress
) -> np.ndarray:
    """By id, how often encoding gives it."""
    # Line ends are data to a ByteBPE, and it may be given whole files or their lines.
    ways = [partial(encode_rows, tokenizer)]
    chunks = chunks_for(tokenizer, corpus, CHUNK_SIZE)
    if isinstance(tokenizer, ByteBPE):
        ways.append(partial(tokenizer._encode_lines, by_line=False))

    def encode(chunk: Chunk) -> tuple[Chunk, list[np.ndarray]]:
        return chunk, [way(chunk).values for way in ways]

    uses, has_words = np.zeros((len(ways), tokenizer.num_ids), np.int64), False
    with stage(progress, "Counting tokens", corpus.size) as report:
        for chunk, encodings in ordered_map(encode, chunks, threads):
            for counts, ids in zip(uses, encodings, strict=True):
                np.add.at(counts, ids, 1)
            has_words = has_words or bool(chunk.data.decode().strip())
            report(chunk.position)
    if not has_words:
        raise InputError("the corpus has no words: it is empty or blank; give it some text")
    return uses.max(axis=0)


def _renumbered(tokenizer: Tokenizer, new_ids: dict[int, int]) -> dict[str, Any]:
    """All that a tokenizer holds by id, for the ids that are kept."""
    vocab, template, kept = tokenizer.vocab, tokenizer._template, list(new_ids)

    def layout(parts: tuple[Part, ...]) -> tuple[Part, ...]:
        return tuple((item if isinstance(item, str) else new_ids[item], n) for item, n in parts)

    return {
        "vocab": Vocab(
            vocab.to_tokens(kept),
            counts=vocab.counts[kept],
            special_tokens=vocab.special_tokens,
            unk_token=vocab._unk_token,
            pad_token=vocab._pad_token,
            slots={new_ids[id]: number for id, number in vocab._slots.items()},
        ),
        "added": [replace(token, id=new_ids[token.id]) for token in tokenizer._added],
        "template": replace(template, single=layout(template.single), pair=layout(template.pair)),
    }
