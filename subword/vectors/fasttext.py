"""Between Vectors and fastText's model."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from subword._util.documents import inconsistencies
from subword._util.files import StrPath
from subword.errors import FormatError, InputError, warn
from subword.formats.vectors import fasttext
from subword.formats.vectors.fasttext import Arguments, Dictionary
from subword.tokenizers.charngram import CharNGram
from subword.vectors.subwords import is_hashed
from subword.vectors.supervised import LineRules
from subword.vectors.table import gather, row_blocks
from subword.vectors.vectors import Vectors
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


def encode_words(vectors: Vectors, words: Sequence[str]) -> list[bytes]:
    return [vectors._raw_words.get(word) or word.encode() for word in words]


def keep_raw_words(vectors: Vectors, raw_words: Mapping[str, bytes]) -> None:
    """Have these words hashed, and exported, as the bytes that they were trained as."""
    tokenizer = vectors._tokenizer
    if raw_words and not (tokenizer is None or (is_hashed(tokenizer) and tokenizer.buckets)):
        raise InputError("only a model with hashed n-grams or none can have raw words")
    known = vectors.vocab if tokenizer is None else tokenizer.vocab
    vectors._raw_words = {word: raw for word, raw in raw_words.items() if word in known}


def from_fasttext(path: StrPath) -> Vectors:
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
    with inconsistencies(path):
        vocab = Vocab(words, counts=model.dictionary.counts)
        vectors = Vectors._from_parts(
            vocab,
            model.input if has_ngrams else model.input[: len(words)],
            tokenizer=(
                CharNGram(vocab, min_n=min_n, max_n=max_n, buckets=arguments.buckets)
                if has_ngrams
                else None
            ),
            output=model.output if can_go_on else None,
            settings=_settings(arguments, model.dictionary, has_ngrams),
        )
        if arguments.model == fasttext.SUPERVISED:
            labels = [label.decode(errors="backslashreplace") for label in model.labels]
            order = max(1, arguments.word_ngrams) if arguments.buckets else 1
            rules = LineRules(order, arguments.buckets, labels)
            vectors._keep_line_rules(rules, model.input[len(words) :])
    keep_raw_words(vectors, raw_words)
    return vectors


def to_fasttext(vectors: Vectors, path: StrPath) -> None:
    spellings = encode_words(vectors, list(vectors))
    if b"\0" in b"".join(spellings):
        word = next(word for word in spellings if b"\0" in word).decode(errors="replace")
        raise FormatError(f"fastText's .bin can't hold the NUL in the word {word!r}; use save()")
    # A count of 0, which text formats leave, would be a division by zero in fastText's tables.
    counts = np.maximum(vectors.vocab.counts, 1).tolist()
    tokens = max(vectors.settings.get("corpus_tokens") or 0, sum(counts))
    output = (
        np.broadcast_to(np.float32(0), (len(vectors), vectors.dim))
        if vectors._output is None
        else vectors._output
    )
    arguments = _arguments(vectors, min(counts))
    dictionary = Dictionary(spellings, counts, tokens)
    fasttext.write_bin(path, arguments, dictionary, _input_rows(vectors), [output])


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


def _arguments(vectors: Vectors, lowest_count: int) -> Arguments:
    tokenizer: Any = vectors._tokenizer
    settings = vectors.settings
    counted = {name: settings.get(name, default) for name, default in _COUNTED_SETTINGS.items()}
    # gensim drops the words below it as it loads.
    counted["min_count"] = min(counted["min_count"], lowest_count)
    has_ngrams = tokenizer is not None
    return Arguments(
        dim=vectors.dim,
        word_ngrams=1,
        loss=fasttext.NEGATIVE_SAMPLING,
        model=_MODELS.get(settings.get("model", ""), fasttext.SKIPGRAM),
        buckets=tokenizer.buckets if has_ngrams else 0,
        min_n=tokenizer.min_n if has_ngrams else 0,
        max_n=tokenizer.max_n if has_ngrams else 0,
        update_interval=100,
        # A threshold of 1 keeps every word.
        subsample=settings.get("subsample", 1e-4) or 1.0,
        **counted,
    )


def _input_rows(vectors: Vectors) -> Iterator[np.ndarray]:
    """Each word's own row, then every bucket's."""
    tokenizer: Any = vectors._tokenizer
    for block in row_blocks(len(vectors), vectors.dim):
        words = vectors._words_in(block)
        if tokenizer is None:
            yield vectors[words]
            continue
        ids = [tokenizer.vocab.get(word) for word in words]
        rows = gather(vectors._matrix, vectors._rows(np.array([id or 0 for id in ids])))
        # fastText gives every word a row. The mean of its n-grams leaves that mean as it is.
        if lacking := [index for index, id in enumerate(ids) if id is None]:
            rows[lacking] = vectors._compose([words[index] for index in lacking], mean=True)
        yield rows
    if tokenizer is not None:
        for block in row_blocks(tokenizer.buckets, vectors.dim):
            buckets = len(tokenizer.vocab) + np.arange(block.start, block.stop)
            yield gather(vectors._matrix, vectors._rows(buckets))
