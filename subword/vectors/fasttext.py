"""Between the parts of vectors and fastText's model."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from subword._util.documents import inconsistencies
from subword._util.files import StrPath
from subword.errors import FormatError, warn
from subword.formats.vectors import fasttext
from subword.formats.vectors.fasttext import Arguments, Dictionary
from subword.tokenizers.charngram import CharNGram
from subword.vectors.parts import LineRules, Parts
from subword.vectors.subwords import Subwords
from subword.vectors.table import row_blocks
from subword.vocab import Vocab

_MODELS = {"cbow": fasttext.CBOW, "skipgram": fasttext.SKIPGRAM}
# fastText's own defaults, for vectors that don't say how they were trained.
_COUNTED_SETTINGS = {"window": 5, "epochs": 5, "min_count": 5, "negatives": 5}
_SEPARATOR = re.compile(rb"[ \t-\r]")


def decode_words(spellings: Sequence[bytes], path: StrPath) -> tuple[list[str], dict[str, bytes]]:
    """The words as text, and the bytes of those that the text does not give back."""
    words = [spelling.decode(errors="backslashreplace") for spelling in spellings]
    raw_words = {
        word: spelling
        for word, spelling in zip(words, spellings, strict=True)
        if "\\" in word and word.encode() != spelling
    }
    if raw_words:
        warn(
            f"{os.fspath(path)} has words that are not UTF-8 ({len(raw_words):,}); they are "
            f"spelled with escapes, as in {next(iter(raw_words))[:40]}"
        )
    return words, raw_words


def from_fasttext(path: StrPath) -> Parts:
    model = fasttext.read_bin(path)
    arguments, spellings = model.arguments, model.dictionary.words
    words, raw_words = decode_words(spellings, path)
    if _SEPARATOR.search(b"".join(spellings)):
        # gensim can train on tokens such as "new york", which our tokenizer would split.
        raw_words |= {
            w: raw for w, raw in zip(words, spellings, strict=True) if _SEPARATOR.search(raw)
        }
    min_n, max_n = max(1, arguments.min_n), arguments.max_n
    has_ngrams = arguments.buckets > 0 and min_n <= max_n
    can_go_on = arguments.model in _MODELS.values() and arguments.loss == fasttext.NEGATIVE_SAMPLING
    rows, kept, row_ids = model.input[:], model.kept_buckets, None
    if kept is not None:
        rows[len(words) :] = rows[len(words) + np.argsort(kept)]
        kept = np.sort(kept).astype(np.int64)
        row_ids = np.concatenate([np.arange(len(words)), len(words) + kept])
    with inconsistencies(path):
        vocab = Vocab(words, counts=model.dictionary.counts)
        ngrams: dict[str, Any] = {"min_n": min_n, "max_n": max_n, "buckets": arguments.buckets}
        rules = None
        if arguments.model == fasttext.SUPERVISED:
            labels = [label.decode(errors="backslashreplace") for label in model.labels]
            order = max(1, arguments.word_ngrams) if arguments.buckets else 1
            rules = LineRules(
                order, arguments.buckets, labels, None if kept is None else kept.tolist()
            )
        return Parts(
            Subwords(vocab, CharNGram(vocab, **ngrams) if has_ngrams else None, raw_words),
            rows if has_ngrams else rows[: len(words)],
            row_ids=row_ids if has_ngrams else None,
            output=model.output[:] if can_go_on else None,
            settings=_settings(arguments, model.dictionary, has_ngrams),
            line_rules=rules,
            bucket_rows=rows[len(words) :],
        )


def to_fasttext(parts: Parts, path: StrPath) -> None:
    spellings = parts.subwords.spellings(list(parts.vocab))
    if b"\0" in b"".join(spellings):
        word = next(word for word in spellings if b"\0" in word).decode(errors="replace")
        raise FormatError(f"fastText's .bin can't hold the NUL in the word {word!r}; use save()")
    # A count of 0, which text formats leave, would be a division by zero in fastText's tables.
    counts = np.maximum(parts.vocab.counts, 1).tolist()
    tokens = max(parts.settings.get("corpus_tokens") or 0, sum(counts))
    zeros = np.broadcast_to(np.float32(0), (len(counts), parts.dim))
    output = zeros if parts.output is None else parts.output
    arguments = _arguments(parts, min(counts))
    dictionary = Dictionary(spellings, counts, tokens)
    fasttext.write_bin(path, arguments, dictionary, _input_rows(parts), [output])


def _settings(arguments: Arguments, dictionary: Dictionary, has_ngrams: bool) -> dict[str, Any]:
    names = {number: name for name, number in _MODELS.items()}
    return {
        "model": names.get(arguments.model, "supervised"),
        "dim": arguments.dim,
        **{name: getattr(arguments, name) for name in _COUNTED_SETTINGS},
        "subsample": arguments.subsample if 0 < arguments.subsample < 1 else None,
        "noise_exponent": 0.5,
        "combine": "mean",
        "subwords": has_ngrams,
        "corpus_tokens": dictionary.corpus_tokens,
    }


def _arguments(parts: Parts, lowest_count: int) -> Arguments:
    rule, settings = parts.subwords.hashing, parts.settings
    counted = {name: settings.get(name, default) for name, default in _COUNTED_SETTINGS.items()}
    # gensim drops the words below it as it loads.
    counted["min_count"] = min(counted["min_count"], lowest_count)
    return Arguments(
        dim=parts.dim,
        word_ngrams=1,
        loss=fasttext.NEGATIVE_SAMPLING,
        model=_MODELS.get(settings.get("model", ""), fasttext.SKIPGRAM),
        buckets=rule.buckets if rule else 0,
        min_n=rule.min_n if rule else 0,
        max_n=rule.max_n if rule else 0,
        update_interval=100,
        # A threshold of 1 keeps every word.
        subsample=settings.get("subsample", 1e-4) or 1.0,
        **counted,
    )


def _input_rows(parts: Parts) -> Iterator[np.ndarray]:
    """Each word's own row, then every bucket's."""
    rule, tokens = parts.subwords.hashing, parts.subwords.tokens
    for block in row_blocks(len(parts.vocab), parts.dim):
        words = parts.subwords.words_in(block)
        if rule is None:
            yield parts.compose(words)
            continue
        ids = [tokens.get(word) for word in words]
        rows = parts.table.take(np.array([id or 0 for id in ids]))
        # fastText gives every word a row. The mean of its n-grams leaves that mean as it is.
        if lacking := [index for index, id in enumerate(ids) if id is None]:
            rows[lacking] = parts.compose([words[index] for index in lacking], mean=True)
        yield rows
    for block in row_blocks(rule.buckets if rule else 0, parts.dim):
        yield parts.table.take(len(tokens) + np.arange(block.start, block.stop))
