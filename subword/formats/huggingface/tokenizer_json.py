"""tokenizer.json, the one file of Hugging Face tokenizers, to and from a Record."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from subword._kernels.base.listings import tokens_in_order
from subword._kernels.models.merge_lists import MergeList
from subword._util.checks import check_int
from subword.text.added_tokens import AddedToken
from subword.text.metaspace import joined_in
from subword.text.splitting import Splitting

from .decoder import read_decoder, write_decoder
from .record import (
    Json,
    MergeModel,
    Model,
    Record,
    UnigramModel,
    Unsupported,
    WordPieceModel,
    cannot_write,
    options_of,
)
from .scored_pieces import NumberedTokens, PieceIds, ScoredPieces
from .splitting import read_splitting, write_splitting
from .template import read_template, write_template

#: How many ids may have no token. A small file must not make us allocate a large table.
MAX_GAPS = 2**20

_SECTIONS = ("normalizer", "pre_tokenizer", "post_processor", "decoder", "truncation", "padding")
_UNIGRAM_OPTIONS = {"vocab": None, "unk_id": None, "byte_fallback": False}
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def read_document(document: Json) -> tuple[Record, Mapping[str, int]]:
    """The record, and the ids of the model's own tokens."""
    sections = options_of(
        document,
        "top level",
        version="1.0",
        model=None,
        added_tokens=[],
        **dict.fromkeys(_SECTIONS),
    )
    if sections["version"] != "1.0":
        raise Unsupported(f"the format version {sections['version']!r}")
    model, tokens, ids, unk_token = _read_model(document["model"], sections["added_tokens"])
    splitting, given = read_splitting(sections["normalizer"], sections["pre_tokenizer"])
    if given != "text":
        if not isinstance(model, MergeModel):
            kind = type(model).__name__.removesuffix("Model")
            raise Unsupported(f"a {kind} model behind a {given!r} pre-tokenizer such as ByteLevel")
        if model.suffix:
            raise Unsupported("an end_of_word_suffix on a byte-level or marked BPE model")
        if given == "bytes" and document["model"].get("byte_fallback"):
            raise Unsupported("byte_fallback on a byte-level model")
        model = replace(
            model, byte_level=given == "bytes", marker="_" if given == "marked" else None
        )
    # Of a file's padding and truncation only the sides count here, as in transformers.
    padding, truncation = sections["padding"] or {}, sections["truncation"] or {}
    template = replace(
        read_template(sections["post_processor"]),
        padding_side=padding.get("direction", "Right").lower(),
        truncation_side=truncation.get("direction", "Right").lower(),
    )
    record = Record(
        model=model,
        tokens=tokens,
        splitting=_with_seams(splitting, model, ids),
        added=(),
        template=template,
        unk_token=unk_token,
        pad_token=padding.get("pad_token"),
        carried={"truncation": truncation, "padding": padding},
    )
    listed = [read_added_token(entry["id"], entry) for entry in sections["added_tokens"]]
    record = with_added_tokens(record, listed, ids)
    return read_decoder(sections["decoder"], record), ids


def _with_seams(splitting: Splitting, model: Model, ids: Mapping[str, int]) -> Splitting:
    """A BPE that takes a text whole is cut where its tokens prove that no merge can reach."""
    metaspace = splitting.metaspace
    if not isinstance(model, MergeModel) or not metaspace or metaspace.cut != "none":
        return splitting
    if model.ignore_merges or model.suffix or metaspace.patterns or metaspace.mark not in ids:
        return splitting
    joined = joined_in(ids, metaspace.mark)
    # A character that is dropped, or is written as a name, is not the one that a merge meets.
    named = re.compile(f"(<0x..>|unk.){re.escape(metaspace.mark)}", re.IGNORECASE)
    if joined and model.drop_unknown and not model.byte_fallback:
        return splitting
    if set(joined) - {metaspace.mark} and any(map(named.search, ids)):
        return splitting
    return replace(splitting, metaspace=replace(metaspace, cut="seams", joined=joined))


def write_document(record: Record) -> Json:
    model, given = record.model, "text"
    if isinstance(model, MergeModel):
        given = "bytes" if model.byte_level else "marked" if model.marker else "text"
    whole_words = any(token.normalized for token in record.added)
    normalizer, pre_tokenizer = write_splitting(record.splitting, given, whole_words=whole_words)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token.id, **write_added_token(token)} for token in record.added],
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": write_template(record.template, record.tokens),
        "decoder": write_decoder(record),
        "model": _write_model(record),
    }


def tokens_by_id(ids: Mapping[str, Any]) -> list[str | None]:
    """`{token: id}` as a list, with None for each id that is skipped."""
    if type(ids) is dict and (in_order := tokens_in_order(ids)):
        return in_order
    numbers = list(ids.values())
    if not numbers:
        raise ValueError("its vocabulary is empty")
    if set(map(type, numbers)) != {int} or min(numbers) < 0:
        raise ValueError("its ids are not all whole numbers from 0 up")
    if max(numbers) >= len(numbers) + MAX_GAPS:
        raise ValueError(f"it has the id {max(numbers):,} but only {len(numbers):,} tokens")
    tokens: list[str | None] = [None] * (max(numbers) + 1)
    for token, id in ids.items():
        if tokens[id] is not None:
            raise ValueError(f"{tokens[id]!r} and {token!r} both have the id {id}")
        tokens[id] = token
    return tokens


def ids_by_token(tokens: Sequence[str | None]) -> dict[str, int]:
    """Of a token that is listed twice, the later id."""
    ids: dict[Any, int] = dict(zip(tokens, range(len(tokens)), strict=True))
    ids.pop(None, None)
    return ids


def read_added_token(id: int, entry: Json, *, special: bool = False) -> AddedToken:
    known = {"id": id, "content": None, "__type": None, **dict.fromkeys(_FLAGS, False)}
    options = options_of(entry, "added token", **known)
    special = special or options["special"]
    flags = {name: options[name] for name in _FLAGS}
    flags |= {"special": special, "normalized": entry.get("normalized", not special)}
    return AddedToken(id, options["content"], **flags)


def write_added_token(token: AddedToken) -> Json:
    return {"content": token.text, **{name: getattr(token, name) for name in _FLAGS}}


def with_added_tokens(
    record: Record, added: Iterable[AddedToken], ids: Mapping[str, int]
) -> Record:
    """Register tokens, each in the place of any with its id. A new one must take the next id."""
    by_id = {token.id: token for token in record.added}
    appended: dict[str, int] = {}
    for token in sorted(added, key=lambda token: token.id):
        id = ids.get(token.text, appended.get(token.text))
        is_piece = id is not None and (id not in by_id or by_id[id].is_piece)
        if id is None:
            id = appended[token.text] = len(record.tokens) + len(appended)
        if id != token.id:
            # Hugging Face would renumber it, and no longer fit the model's embeddings.
            raise ValueError(
                f"the added token {token.text!r} claims the id {token.id}, but its place in the "
                f"vocabulary gives it {id}"
            )
        by_id[id] = replace(token, is_piece=is_piece)
    tokens = [*record.tokens, *appended] if appended else record.tokens
    return replace(record, tokens=tokens, added=tuple(by_id.values()))


def read_merges(merges: list[Any] | MergeList) -> Sequence[Sequence[str]]:
    """Pairs from either spelling: "a b", or ["a", "b"]."""
    pairs = merges if isinstance(merges, MergeList) else MergeList(merges, True)
    if (place := len(pairs)) < len(merges):
        raise ValueError(f"merge number {place + 1}, {merges[place]!r:.60}, is not two tokens")
    if pairs.may_repeat():
        # In Hugging Face, a pair that is repeated has the priority of its last place.
        return list(dict.fromkeys(reversed(pairs)))[::-1]
    return pairs


def _read_model(
    section: Json, added: list[Json]
) -> tuple[Model, Sequence[str | None], Mapping[str, int], str | None]:
    """The model, its tokens, their ids, and the unknown one."""
    kind = section.get("type")
    if kind is None:
        # Early files leave the type to be told from the options.
        telling = {"merges": "BPE", "max_input_chars_per_word": "WordPiece", "unk_id": "Unigram"}
        telling |= {"vocab": "Unigram"} if isinstance(section.get("vocab"), list | tuple) else {}
        kind = next((telling[key] for key in telling if key in section), "WordLevel")
    if kind == "Unigram":
        return _read_unigram(added, **options_of(section, "model", **_UNIGRAM_OPTIONS))
    if kind == "WordPiece":
        options = options_of(
            section,
            "model",
            vocab=None,
            unk_token="[UNK]",
            continuing_subword_prefix="##",
            max_input_chars_per_word=100,
        )
        model = WordPieceModel(
            prefix=options["continuing_subword_prefix"],
            max_word_length=options["max_input_chars_per_word"],
        )
        return model, *_read_vocab(section["vocab"], added), options["unk_token"]
    if kind != "BPE":
        raise Unsupported(f"a {kind!s:.40} model")
    names = ("dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix")
    switches = ("fuse_unk", "byte_fallback", "ignore_merges")
    options = options_of(section, "model", **dict.fromkeys(("vocab", "merges", *names, *switches)))
    for name in ("dropout", "continuing_subword_prefix"):
        if options[name]:
            raise Unsupported(f"a BPE model with {name}={options[name]!r}")
    for name in ("byte_fallback", "ignore_merges"):
        if options[name] and options["end_of_word_suffix"]:
            raise Unsupported(f"a BPE model with both end_of_word_suffix and {name}")
    merges, (tokens, ids) = read_merges(section["merges"]), _read_vocab(section["vocab"], added)
    merging = MergeModel(
        merges=merges,
        suffix=options["end_of_word_suffix"] or None,
        byte_fallback=bool(options["byte_fallback"]) and _has_bytes(ids),
        ignore_merges=bool(options["ignore_merges"]),
        fuse_unknown=bool(options["fuse_unk"]),
        drop_unknown=options["unk_token"] is None,
    )
    return merging, tokens, ids, options["unk_token"]


def _read_vocab(vocab: Any, added: list[Json]) -> tuple[Sequence[str | None], Mapping[str, int]]:
    if isinstance(vocab, NumberedTokens):
        return vocab.tokens, PieceIds(vocab.tokens, [entry["id"] for entry in added])
    return tokens_by_id(vocab), vocab


def _read_unigram(
    added: list[Json], vocab: Any, unk_id: Any, byte_fallback: Any
) -> tuple[Model, list[str], Mapping[str, int], str | None]:
    if not isinstance(vocab, ScoredPieces):
        if not isinstance(vocab, list) or set(map(len, vocab)) != {2}:
            raise ValueError("its vocabulary is not a list of pieces with their scores")
        vocab = [piece for piece, _ in vocab], np.array([score for _, score in vocab], np.float64)
    tokens, scores = vocab
    ids = PieceIds(tokens, [entry["id"] for entry in added])
    model = UnigramModel(scores=scores, byte_fallback=bool(byte_fallback) and _has_bytes(ids))
    if unk_id is None:
        return model, tokens, ids, None
    return model, tokens, ids, tokens[check_int("unk_id", unk_id, maximum=len(tokens) - 1)]


def _has_bytes(ids: Mapping[str, int]) -> bool:
    """Without them, byte fallback gives the unknown token after all."""
    return any(f"<0x{byte:02X}>" in ids for byte in range(256))


def model_tokens(record: Record) -> Sequence[str | None]:
    """The model's own vocabulary: without the last added tokens, which take the next ids anyway."""
    size, apart = len(record.tokens), {token.id for token in record.added if not token.is_piece}
    if len(ids_by_token(record.tokens)) == size:
        while size - 1 in apart:
            size -= 1
    for token in record.added if isinstance(record.model, WordPieceModel) else ():
        if token.id < size and token.single_word and not token.is_piece:
            raise cannot_write(f"the whole word {token.text!r} would also start longer words")
    return record.tokens[:size]


def _write_model(record: Record) -> Json:
    model, vocab = record.model, ids_by_token(model_tokens(record))
    if isinstance(model, UnigramModel):
        return {
            "type": "Unigram",
            "unk_id": vocab.get(record.unk_token or ""),
            "vocab": list(zip(model_tokens(record), model.scores.tolist(), strict=False)),
            "byte_fallback": model.byte_fallback,
        }
    if isinstance(model, WordPieceModel):
        return {
            "type": "WordPiece",
            "unk_token": record.unk_token,
            "continuing_subword_prefix": model.prefix,
            "max_input_chars_per_word": model.max_word_length,
            "vocab": vocab,
        }
    return {
        "type": "BPE",
        "dropout": None,
        "unk_token": None if model.drop_unknown else record.unk_token,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": model.suffix,
        "fuse_unk": model.fuse_unknown,
        "byte_fallback": model.byte_fallback,
        "ignore_merges": model.ignore_merges,
        "vocab": vocab,
        "merges": _write_merges(model.merges),
    }


def _write_merges(merges: Sequence[Sequence[str]]) -> list[Any]:
    """As "a b" wherever that reads back, since tokenizers before 0.20 know no other spelling."""
    # Here a repeated pair has the priority of its first place.
    pairs = list(dict.fromkeys(map(tuple, merges)))
    lines = list(map(" ".join, pairs))
    is_plain = all(line.count(" ") == 1 and not line.startswith("#version") for line in lines)
    return lines if is_plain else pairs
