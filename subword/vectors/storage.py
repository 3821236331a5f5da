"""Saving vectors in our own file, and opening any."""

import json
import os
from dataclasses import asdict

import numpy as np

from subword._util.checks import check_bool, check_choice
from subword._util.documents import check_header, inconsistencies, parse_json
from subword._util.files import StrPath
from subword.errors import FormatError, MissingFileError, warn, without_secrets
from subword.formats.safetensors_file import TensorFile, write_tensors
from subword.formats.vectors.detect import FORMATS, detect
from subword.formats.vectors.text import WordRows, read_text_vectors
from subword.formats.vectors.word2vec import read_word2vec
from subword.tokenizers.loading import from_record
from subword.vectors.fasttext import decode_words, from_fasttext, keep_raw_words
from subword.vectors.mappings import note_mapping
from subword.vectors.supervised import LineRules
from subword.vectors.vectors import Vectors
from subword.vocab import Vocab

FORMAT, VERSION = "subword-vectors", 2
_SINCE_VERSION_1 = {"line_rules": None, "splits_phrases": True}


def save(vectors: Vectors, path: StrPath) -> None:
    tokenizer = vectors._tokenizer
    # A hashed tokenizer lists the same words, and there may be millions.
    shares_vocab = tokenizer is not None and tokenizer.vocab == vectors.vocab
    document = {
        "combine": vectors.combine,
        "settings": vectors.settings,
        "tokenizer": None if tokenizer is None else tokenizer.to_record(),
        "vocab": None if shares_vocab else vectors.vocab.to_record(),
        "raw_words": {word: raw.hex() for word, raw in vectors._raw_words.items()},
        "line_rules": None if vectors._line_rules is None else asdict(vectors._line_rules),
        "splits_phrases": vectors._splits_phrases,
    }
    arrays = {
        "matrix": vectors._matrix,
        "output": vectors._output,
        "row_ids": vectors._row_ids,
        "row_index": vectors._row_index,
        "bucket_rows": vectors._bucket_rows,
        # An array and not metadata, since the format caps the size of its header.
        "document": np.frombuffer(json.dumps(document, ensure_ascii=False).encode(), np.uint8),
    }
    present = {name: array for name, array in arrays.items() if array is not None}
    write_tensors(path, present, {"format": FORMAT, "version": str(VERSION)})


def load(path: StrPath, format: str | None) -> Vectors:
    if "://" in os.fspath(path) and not os.path.exists(path):
        name = without_secrets(os.fspath(path))
        raise MissingFileError(f"can't read {name}: vectors open from a file; download it first")
    match detect(path) if format is None else check_choice("format", format, FORMATS):
        case "subword":
            return note_mapping(_load_ours(path), path)
        case "fasttext":
            return note_mapping(from_fasttext(path), path)
        case "vec":
            return _from_word_rows(read_text_vectors(path, header=True), path)
        case "glove":
            return _from_word_rows(read_text_vectors(path, header=False), path)
        case "word2vec":
            return _from_word_rows(read_word2vec(path), path)
    raise FormatError(
        f"{os.fspath(path)} is not a file of word vectors, or is cut short; name one of ours, "
        "a fastText or word2vec .bin, or a .vec or GloVe file in UTF-8"
    )


def _load_ours(path: StrPath) -> Vectors:
    file = TensorFile(path)
    with inconsistencies(path):
        version = str(file.metadata.get("version"))
        header = file.metadata | {"version": int(version) if version.isdecimal() else version}
        check_header(header, FORMAT, VERSION, path)
        arrays = file.arrays()
        document = parse_json(arrays["document"].tobytes().decode(), path)
        if header["version"] == 1:
            document |= _SINCE_VERSION_1
        tokenizer = None if document["tokenizer"] is None else from_record(document["tokenizer"])
        if tokenizer is not None and document["vocab"] is None:
            vocab = tokenizer.vocab
        else:
            vocab = Vocab.from_record(document["vocab"])
        vectors = Vectors._from_parts(
            vocab,
            arrays["matrix"],
            tokenizer=tokenizer,
            combine=document["combine"],
            row_ids=arrays.get("row_ids"),
            row_index=arrays.get("row_index"),
            output=arrays.get("output"),
            settings=document["settings"],
        )
        keep_raw_words(vectors, {w: bytes.fromhex(raw) for w, raw in document["raw_words"].items()})
        vectors._splits_phrases = check_bool("splits_phrases", document["splits_phrases"])
        if document["line_rules"] is not None:
            vectors._keep_line_rules(LineRules(**document["line_rules"]), arrays.get("bucket_rows"))
    return vectors


def _from_word_rows(rows: WordRows, path: StrPath) -> Vectors:
    words, raw_words = decode_words(rows.words, path)
    matrix = rows.matrix
    first_rows: dict[str, int] = {}
    for row, word in enumerate(words):
        first_rows.setdefault(word, row)
    if len(first_rows) < len(words):
        example = next(word for row, word in enumerate(words) if first_rows[word] != row)
        warn(
            f"{os.fspath(path)} repeats words, such as {example!r}; the first vector of each is "
            f"kept, and {len(words) - len(first_rows):,} left out"
        )
        matrix = matrix[list(first_rows.values())]
    with inconsistencies(path):
        vectors = Vectors(Vocab(first_rows), matrix)
    keep_raw_words(vectors, raw_words)
    return vectors
