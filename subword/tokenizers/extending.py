"""More merges, learned from new text. New tokens are appended, so that every old id stays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from subword._checks import check_choice, check_int
from subword._kernels import alphabet as kernel
from subword._progress import Progress
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.reader import Corpus
from subword.errors import InputError, SettingError, warn
from subword.ragged import Ragged
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE
from subword.tokenizers.learning import count_characters
from subword.tokenizers.lineage import cut_words, reserved_ids
from subword.tokenizers.merge_trainer import MAX_COUNT, TIE_BREAKS, learn_merges
from subword.tokenizers.merging import MergingTokenizer
from subword.tokenizers.spelling import BYTE_CHARACTERS
from subword.tokenizers.wordpiece import WordPiece
from subword.vocab import is_slot_name

T = TypeVar("T", bound=Tokenizer)


def extend(
    tokenizer: T,
    corpus: Corpus,
    max_merges: int,
    min_frequency: int,
    tie_break: str,
    threads: int | None,
    progress: Progress,
) -> T:
    check_int("merges", max_merges)
    check_int("min_frequency", min_frequency, maximum=MAX_COUNT)
    check_choice("tie_break", tie_break, TIE_BREAKS)
    join = _join_for(tokenizer)
    words = count_words(
        corpus,
        tokenizer._splitting,
        threads=threads,
        progress=progress,
        special_tokens=tokenizer.vocab.special_tokens,
    )
    if not any(bytes(word).decode().strip() for word in words.utf8):
        raise InputError("the corpus has no words: it is empty or blank; give it some text")
    words = _without_added(tokenizer, words)
    symbols = dict(_new_symbols(tokenizer, words))
    vocab = tokenizer.vocab._with_tokens(
        [*tokenizer.vocab._tokens, *symbols],
        [*tokenizer.vocab.counts.tolist(), *symbols.values()],
    )

    tokens: list[Any] = list(vocab._tokens)
    byte_ids = tokenizer._byte_ids() if isinstance(tokenizer, BPE) else []
    reserved = set(vocab.to_tokens([*reserved_ids(tokenizer), *byte_ids]))
    merges = learn_merges(
        _as_they_stand(tokenizer._replace(vocab=vocab), words, byte_ids),
        words.counts,
        tokens,
        join=join,
        is_reserved=lambda token: token in reserved or is_slot_name(token),
        max_merges=max_merges,
        max_tokens=None,
        min_frequency=min_frequency,
        tie_break=tie_break,
        progress=progress,
    )
    if len(merges) < max_merges:
        cure = "more text" + (" or a lower min_frequency" if min_frequency > 1 else "")
        warn(f"the pairs ran out after {len(merges)} merges; more need {cure}")

    counts = vocab.counts.tolist()
    for merge in merges:
        if merge.result == len(counts):
            counts.append(merge.count)
    changes: dict[str, Any] = {"vocab": vocab._with_tokens(tokens, counts)}
    if isinstance(tokenizer, MergingTokenizer):
        # A pair that was listed again would lose its old rank.
        known = set(tokenizer._merges)
        pairs = dict.fromkeys((tokens[merge.left], tokens[merge.right]) for merge in merges)
        changes["merges"] = [*tokenizer._merges, *(pair for pair in pairs if pair not in known)]
    return tokenizer._replace(**changes)


def _join_for(tokenizer: Tokenizer) -> Callable[[str, str], str]:
    if isinstance(tokenizer, MergingTokenizer):
        return tokenizer._join
    if isinstance(tokenizer, WordPiece):
        return lambda left, right: left + right.removeprefix(tokenizer._prefix)
    raise SettingError(
        f"a {type(tokenizer).__name__} has no merges to continue; train one on both texts"
    )


def _without_added(tokenizer: Tokenizer, words: WordCounts) -> WordCounts:
    """A word that was added is one token already, so merges for it would be wasted."""
    added = {tokenizer._splitting.normalize(t.text) for t in tokenizer._added if not t.special}
    if not added:
        return words
    return words.select(np.array([word.strip() not in added for word in words.words]))


def _new_symbols(tokenizer: Tokenizer, words: WordCounts) -> Iterator[tuple[str, int]]:
    """The tokens that the words need before any merge, and that are missing, with their counts."""
    if isinstance(tokenizer, BPE | WordPiece):
        forms = _letter_forms(tokenizer, words)
    else:
        seen = kernel.count_bytes(words.utf8.values, words.utf8.offsets, words.counts).tolist()
        forms = ((name, seen[byte]) for byte, name in BYTE_CHARACTERS.items() if seen[byte])
    return ((token, count) for token, count in forms if token not in tokenizer.vocab)


def _letter_forms(tokenizer: BPE | WordPiece, words: WordCounts) -> Iterator[tuple[str, int]]:
    """As in training, a letter gets a token for every position in which it can stand."""
    for letter, (first, later) in count_characters(words).items():
        if isinstance(tokenizer, BPE):
            yield tokenizer._spelling.write(letter, False), first + later
            if tokenizer._glued_marker:
                yield tokenizer._spelling.write(letter, True), 0
        else:
            yield letter, first
            if later or len(tokenizer._splitting.words("a" + letter)) == 1:
                yield tokenizer._prefix + letter, later


def _as_they_stand(tokenizer: Tokenizer, words: WordCounts, byte_ids: list[int]) -> Ragged:
    """The words after the old merges. A token that is a name and not a text pairs with nothing."""
    if isinstance(tokenizer, BPE):
        tokenizer = tokenizer._replace(segmentation="merge-order")
    cut, vocab = cut_words(tokenizer, words), tokenizer.vocab
    symbols = np.arange(tokenizer.num_ids, dtype=np.int32)
    symbols[[*vocab[vocab.special_tokens], *byte_ids]] = -1
    return Ragged(symbols[cut.values], cut.offsets)
