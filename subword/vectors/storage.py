"""Vectors in files: opening any, saving our own, and exporting for other tools."""

import errno
import gc
import json
import os
import re
import weakref
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from subword._util.checks import check_bool, check_choice
from subword._util.documents import check_header, inconsistencies, parse_json
from subword._util.files import StrPath, atomic_folder
from subword.errors import FileError, FormatError, MissingFileError, warn, without_secrets
from subword.formats.safetensors_file import TensorFile, write_tensors
from subword.formats.vectors.detect import FORMATS, detect
from subword.formats.vectors.projector import write_projector
from subword.formats.vectors.text import WordRows, read_text_vectors, write_text_vectors
from subword.formats.vectors.word2vec import read_word2vec, write_word2vec
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.loading import from_record
from subword.vectors.fasttext import decode_words, from_fasttext, to_fasttext
from subword.vectors.parts import LineRules, Parts
from subword.vectors.subwords import Subwords, hashing_of
from subword.vectors.word_rules import WordRules
from subword.vocab import Vocab

FORMAT, VERSION = "subword-vectors", 2
_SINCE_VERSION_1: dict[str, object] = {"line_rules": None, "splits_phrases": True, "word_rules": {}}
EXPORT_FORMATS = ("fasttext", "vec", "glove", "word2vec", "projector")

_SEPARATOR = re.compile(r"[ \t-\r]")
_SUFFIX = re.compile(r"\.(bin|vec)(?:\.(?:gz|bz2|xz|zst))?\Z", re.IGNORECASE)
_MAPPED_FROM: weakref.WeakKeyDictionary[Parts, str] = weakref.WeakKeyDictionary()


def save(parts: Parts, path: StrPath) -> None:
    tokenizer = parts.tokenizer
    # A hashed tokenizer lists the same words, and there may be millions.
    shares_vocab = tokenizer is not None and tokenizer.vocab == parts.vocab
    document = {
        "combine": parts.combine,
        "settings": parts.settings,
        "tokenizer": None if tokenizer is None else tokenizer.to_record(),
        "vocab": None if shares_vocab else parts.vocab.to_record(),
        "raw_words": {word: raw.hex() for word, raw in parts.subwords.raw_words.items()},
        "line_rules": None if parts.line_rules is None else asdict(parts.line_rules),
        "splits_phrases": parts.subwords.splits_phrases,
        "word_rules": asdict(parts.subwords.rules),
    }
    arrays = {
        "matrix": parts.table.matrix,
        "output": parts.output,
        "row_ids": parts.table.row_ids,
        "row_index": parts.table.row_index,
        "bucket_rows": parts.bucket_rows,
        "recentering": parts.recentering,
        # An array and not metadata, since the format caps the size of its header.
        "document": np.frombuffer(json.dumps(document, ensure_ascii=False).encode(), np.uint8),
    }
    present = {name: array for name, array in arrays.items() if array is not None}
    write_tensors(path, present, {"format": FORMAT, "version": str(VERSION)})


def load(path: StrPath, format: str | None) -> Parts:
    if "://" in os.fspath(path) and not os.path.exists(path):
        name = without_secrets(os.fspath(path))
        raise MissingFileError(f"can't read {name}: vectors open from a file; download it first")
    match detect(path) if format is None else check_choice("format", format, FORMATS):
        case "subword":
            return _note_mapping(_load_ours(path), path)
        case "fasttext":
            return _note_mapping(from_fasttext(path), path)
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


def _load_ours(path: StrPath) -> Parts:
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
        raw_words = {word: bytes.fromhex(raw) for word, raw in document["raw_words"].items()}
        splits_phrases = check_bool("splits_phrases", document["splits_phrases"])
        rules = document["line_rules"]
        return Parts(
            Subwords(
                vocab, tokenizer, raw_words, splits_phrases, WordRules(**document["word_rules"])
            ),
            arrays["matrix"],
            combine=document["combine"],
            settings=document["settings"],
            line_rules=None if rules is None else LineRules(**rules),
            **{
                name: arrays.get(name)
                for name in ("row_ids", "row_index", "output", "bucket_rows", "recentering")
            },
        )


def _from_word_rows(rows: WordRows, path: StrPath) -> Parts:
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
        return Parts(Subwords(Vocab(first_rows), None, raw_words), matrix)


def format_named_by(path: StrPath) -> str | None:
    """The format that fastText's users mean by this name, if any.

    >>> format_named_by("m.bin"), format_named_by("m.vec.gz"), format_named_by("m.vectors")
    ('fasttext', 'vec', None)
    """
    suffix = _SUFFIX.search(os.fspath(path))
    return None if suffix is None else {"bin": "fasttext", "vec": "vec"}[suffix[1].lower()]


def check_format_holds(
    format: str,
    *,
    tokenizer: Tokenizer | None = None,
    combine: str = "mean",
    subwords: bool = True,
    lowercase: bool = False,
    approximate: bool = False,
) -> None:
    """Refuse a format that would give other vectors than a model with these training options."""
    if check_choice("format", format, EXPORT_FORMATS) != "fasttext":
        return
    if tokenizer is not None and not hashing_of(tokenizer):
        kind = "an exact n-gram dictionary" if tokenizer.ngram_rule() else None
        raise FormatError(
            f"fastText's .bin holds hashed n-grams, so it can't hold vectors made with "
            f"{kind or type(tokenizer).__name__}; write a .vec, or our own format"
        )
    if approximate:
        return
    if subwords and combine == "sum":
        raise _inexact("sums of subwords, since fastText takes their mean")
    if lowercase or (tokenizer is not None and tokenizer.splitting != Splitting("fasttext")):
        raise _inexact("lowercase or normalization, so fastText would give other vectors")


def _inexact(what: str) -> FormatError:
    return FormatError(
        f"fastText's .bin can't hold {what}; write a .vec or our own format, or accept that with "
        "export(approximate=True) in Python"
    )


def export(parts: Parts, path: StrPath, format: str, approximate: bool) -> None:
    check_format_holds(
        format,
        tokenizer=parts.tokenizer,
        combine=parts.combine,
        subwords=parts.tokenizer is not None,
        lowercase=parts.subwords.rules.lowercase,
        approximate=check_bool("approximate", approximate),
    )
    if len(parts.vocab) == 0:
        raise FormatError("there are no words to export")
    if format == "fasttext":
        if parts.line_rules is not None and not approximate:
            raise _inexact("this supervised model's sentence vectors without its classifier")
        to_fasttext(parts, path)
        if parts.subwords.rules.punctuation == "split" and not approximate:
            warn(
                "fastText won't split punctuation from a word, as these vectors do; put spaces "
                "around it in the text that you give fastText, or train with "
                "punctuation='keep' (--punctuation keep)"
            )
        return
    if format == "projector":
        with atomic_folder(path, overwrite=True) as folder:
            write_projector(folder, parts.vocab, map(parts.compose, parts.word_blocks()))
        return
    for word in parts.vocab:
        if not word or _SEPARATOR.search(word):
            raise FormatError(
                f'the "{format}" format ends a word at white space, so it can\'t hold {word!r}; '
                "use save()"
            )
    spell, shape = parts.subwords.spellings, (len(parts.vocab), parts.dim)
    rows = (WordRows(spell(words), parts.compose(words)) for words in parts.word_blocks())
    if format == "word2vec":
        write_word2vec(path, rows, shape)
    else:
        write_text_vectors(path, rows, shape, header=format == "vec")


def write_over(path: StrPath, write: Callable[[], None]) -> None:
    """Windows refuses to write over a mapped file: copy its vectors to memory, and write again."""
    try:
        return write()
    except FileError as error:
        mapped = [each for each, name in _MAPPED_FROM.copy().items() if name == _identity(path)]
        if error.errno != errno.EACCES or not mapped:
            raise
    for parts in mapped:
        _MAPPED_FROM.pop(parts, None)
        vars(parts).pop("lookup", None)
        for held in (vars(parts), vars(parts.table)):
            held |= {name: a.copy() for name, a in held.items() if isinstance(a, np.ndarray)}
    # The frames of the failed attempt still hold views of the file.
    gc.collect()
    return write()


def _note_mapping(parts: Parts, path: StrPath) -> Parts:
    _MAPPED_FROM[parts] = _identity(path)
    return parts


def _identity(path: StrPath) -> str:
    return os.path.normcase(os.path.realpath(path))
