"""A tokenizer from Hugging Face's files, and back with the same ids."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from subword._util.checks import check_texts
from subword._util.files import StrPath, write_text
from subword.errors import FormatError, warn
from subword.formats.huggingface import folder as files
from subword.formats.huggingface.config import Config
from subword.formats.huggingface.folder import format_files
from subword.formats.huggingface.record import (
    SEPARATE_MARKER,
    MergeModel,
    Model,
    Record,
    UnigramModel,
    Unsupported,
    WordPieceModel,
    cannot_write,
    reading,
)
from subword.formats.huggingface.vocab_txt import format_vocab_txt
from subword.text.added_tokens import AddedToken
from subword.text.metaspace import MARK
from subword.text.normalizing import CLEAN, FORMS, IDEOGRAPHS, STRIP_ACCENTS
from subword.text.split_patterns import SplitPattern
from subword.text.splitting import Splitting
from subword.text.template import BERT_SPECIAL_TOKENS, Template
from subword.tokenizers.slots import filled_slots
from subword.tokenizers.spelling import BYTE_CHARACTERS, Spelling, spell_bytes, unspell_bytes
from subword.vocab import Vocab, slot_name

if TYPE_CHECKING:
    from subword.tokenizers.base import Kinds, Tokenizer

#: There any entry of a Unigram can match text. With this score, it gives way to any other cut.
_NEVER = -1e6
#: A cut inside the name of a byte or a slot, for when there is no other way to spell that name.
_INSIDE_NAMES = r"<(?=0x[0-9A-F]{2}>)|\[(?=unused[0-9]+\])"


def load_tokenizer_json(kinds: Kinds, path: Path, document: dict[str, Any]) -> Tokenizer:
    return _build(kinds, files.read_tokenizer_json(path, document), path)


def load_vocab_txt(
    kinds: Kinds, path: Path, *, lowercase: bool | None = None, special_tokens: Iterable[str] = ()
) -> Tokenizer:
    specials = check_texts("special_tokens", special_tokens)
    return _build(
        kinds, files.read_wordpiece_vocab(path, lowercase=lowercase, special_tokens=specials), path
    )


def load_vocab_and_merges(
    kinds: Kinds, path: Path, *, special_tokens: Iterable[str] = ()
) -> Tokenizer:
    """`path` is either of the two files."""
    if (pair := files.paired_files(path)) is None:
        raise FormatError(
            f"{path} is only half of a tokenizer; name the two files vocab.json and merges.txt, "
            "and put them in one folder"
        )
    specials = check_texts("special_tokens", special_tokens)
    return _build(kinds, files.read_vocab_and_merges(*pair, special_tokens=specials), pair[0])


def _build(kinds: Kinds, record: Record, source: Path) -> Tokenizer:
    model = record.model
    with reading(source):
        if isinstance(model, WordPieceModel):
            return kinds["wordpiece"](
                _vocab(record),
                prefix=model.prefix,
                max_word_length=model.max_word_length,
                clean_up=model.clean_up,
                **_shared(record),
            )
        if isinstance(model, UnigramModel):
            return kinds["unigram"](
                _vocab(record),
                model.scores,
                unmatched=np.flatnonzero(model.scores == _NEVER).tolist(),
                unknown_score=float(model.scores.min()) - 10,
                byte_offsets="run",
                byte_fallback=model.byte_fallback,
                **_shared(record),
            )
        if record.unk_token is not None and record.unk_token not in record.tokens:
            # Hugging Face opens such a file too, and fails at the first unknown character.
            record = replace(record, unk_token=None)
        return (_byte_bpe if model.byte_level else _bpe)(kinds, record, model)


def _byte_bpe(kinds: Kinds, record: Record, model: MergeModel) -> Tokenizer:
    named = dict(record.template.roles).get("unk")
    if named is not None and not set(BYTE_CHARACTERS.values()).difference(record.tokens):
        # With every byte known, the token that is called unknown is never produced.
        record = replace(record, unk_token=named)
    return kinds["byte-bpe"](_vocab(record), model.merges, **_switches(model), **_shared(record))


def _bpe(kinds: Kinds, record: Record, model: MergeModel) -> Tokenizer:
    merges = model.merges
    if model.marker is not None:
        record, merges = _respell_marker(record, merges, Spelling(model.marker))
    return kinds["bpe"](
        _vocab(record),
        merges,
        end_of_word=model.marker or model.suffix,
        glued_marker=model.suffix is not None,
        escaped=model.suffix is None,
        byte_fallback=model.byte_fallback,
        spaced=model.spaced,
        **_switches(model),
        **_shared(record),
    )


def _respell_marker(
    record: Record, merges: Sequence[Sequence[str]], spelling: Spelling
) -> tuple[Record, list[Sequence[str]]]:
    """Our spelling for a model that we exported, whose marker is a space."""

    def ours(token: str) -> str:
        return spelling.write(token.removesuffix(SEPARATE_MARKER), token.endswith(SEPARATE_MARKER))

    in_merges = {token for pair in merges for token in pair} | {"".join(pair) for pair in merges}
    # Special, unused and byte tokens are names, in which nothing is escaped.
    tokens = [
        ours(token)
        if token and (len(token) == 1 or token in in_merges or token[-1] == " ")
        else token
        for token in record.tokens
    ]
    added = []
    for token in record.added:
        tokens[token.id] = token.text
        if token.normalized:
            if token.single_word or token.lstrip or token.rstrip:
                raise Unsupported(f"matching options on the added word {token.text!r}")
            token = replace(token, text=token.text.strip(" "), between_spaces=True, is_piece=True)
            tokens[token.id] = spelling.write(token.text, True)
        added.append(token)
    return replace(record, tokens=tokens, added=added), [(ours(a), ours(b)) for a, b in merges]


def _vocab(record: Record) -> Vocab:
    return Vocab(
        record.tokens,
        special_tokens=[t.text for t in sorted(record.added, key=lambda t: t.id) if t.special],
        unk_token=record.unk_token,
        pad_token=record.pad_token if record.pad_token in record.tokens else None,
        slots=record.slots,
    )


def _switches(model: MergeModel) -> dict[str, Any]:
    return {
        name: getattr(model, name) for name in ("ignore_merges", "fuse_unknown", "drop_unknown")
    }


def _shared(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in ("splitting", "added", "template", "carried")}


def write_files(tok: Tokenizer, folder: Path, source: tuple[Path, Tokenizer] | None = None) -> None:
    """Fill a folder that exists. `source` is the model folder that `tok` is for, and its own
    tokenizer. Its settings, such as a chat template, are kept; the caller copies config.json."""
    record, typed_model = _describe(tok), False
    if source is not None:
        record = _with_settings_of(source[1], record)
        typed_model = Config.read(source[0]).name is not None
    for name, text in format_files(record, typed_model=typed_model).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())


def _with_settings_of(original: Tokenizer, record: Record) -> Record:
    """For a tokenizer that was read from elsewhere, such as the model's vocab.txt alone."""
    if original.state.carried and original.state.carried.items() <= record.carried.items():
        return record
    ours, theirs = record.template, original.template
    unset = {
        name: getattr(theirs, name)
        for name in ("max_length", "padding_side", "truncation_side")
        if getattr(ours, name) == getattr(Template(), name)
    }
    template = replace(ours, roles=tuple(sorted(dict(theirs.roles + ours.roles).items())), **unset)
    return replace(record, template=template, carried={**record.carried, **original.state.carried})


def export_vocab_txt(tok: Tokenizer, path: StrPath) -> None:
    if tok.kind != "wordpiece":
        raise FormatError(
            f"vocab.txt holds only WordPiece, and would cut this {type(tok).__name__}'s text "
            "differently; export in the format 'huggingface'"
        )
    text = format_vocab_txt(tok.vocab.tokens)
    splitting, cure = tok.splitting, "export in the format 'huggingface'"
    if tok.longest_match().prefix != "##" or splitting.rule != "bert" or splitting.patterns:
        raise FormatError(f"vocab.txt implies BERT's splitting and ##, which this lacks; {cure}")
    for token in tok.added:
        spelled = tok.vocab.to_tokens(token.id)
        reachable = (
            token.single_word and token.is_piece and splitting.words(token.text) == [spelled]
        )
        if not (token.special or reachable):
            raise FormatError(
                f"vocab.txt can't keep the added {token.text!r} as one token, since its readers "
                f"only look words up; {cure}"
            )
    write_text(path, text)
    if lost := _settings_lost_in_vocab_txt(tok):
        warn(f"vocab.txt holds only the tokens; tell whatever reads it: {', '.join(lost)}")


def _settings_lost_in_vocab_txt(tok: Tokenizer) -> list[str]:
    """The casing, which readers assume differently, and whatever else is not as in BERT."""
    steps, lowercase = tok.splitting.normalizer, tok.splitting.lowercase
    lost = [f"lowercase={lowercase}", *(f"normalization={s.name!r}" for s in steps if s in FORMS)]
    for step, is_usual in ((STRIP_ACCENTS, lowercase), (CLEAN, True), (IDEOGRAPHS, True)):
        if (step in steps) != is_usual:
            lost.append(f"{step.name}={not is_usual}")
    if (longest := tok.longest_match().max_word_length) != WordPieceModel().max_word_length:
        lost.append(f"words of up to {longest} characters")
    if others := [t for t in tok.vocab.special_tokens if t not in BERT_SPECIAL_TOKENS]:
        lost.append(f"special_tokens={others!r}")
    return lost


def _describe(tok: Tokenizer) -> Record:
    vocab, tokens, added = tok.vocab, list(tok.vocab.tokens), list(tok.added)
    splitting = tok.splitting
    model: Model
    if tok.kind == "wordpiece":
        model = WordPieceModel(**tok.model_settings())
        # An added token is known there by its entry in the vocabulary, and normalised again.
        added = [replace(token, text=vocab.to_tokens(token.id)) for token in added]
    elif tok.kind == "byte-bpe":
        respelled = {
            token.text: spell_bytes(token.text.encode())
            for token in added
            if unspell_bytes(token.text) not in (None, token.text.encode())
        }
        model = replace(_merge_model(tok, tokens), byte_level=True, respelled=respelled)
        if set(filled_slots(tok).values()) - {token.id for token in added}:
            # Those words are entries that no merge makes.
            model = replace(model, ignore_merges=True)
    elif tok.kind == "bpe":
        model, added = _describe_bpe(tok, tokens)
    elif tok.kind == "unigram":
        model, splitting = _describe_unigram(tok, tokens)
    else:
        raise cannot_write(f"it has no model like a {type(tok).__name__}")
    for token in added:
        if token.between_spaces:
            raise cannot_write(f"it can't match the added {token.text!r} only between spaces")
        tokens[token.id] = token.text
    if len(set(tokens) - {None}) < len(vocab.ids):
        repeated = Counter(filter(None, tokens)).most_common(1)[0][0]
        raise cannot_write(f"two of its tokens would both be spelled {repeated!r}")
    return Record(
        model=model,
        tokens=tokens,
        splitting=splitting,
        added=added,
        template=replace(tok.template, roles=tuple(tok.template.roles_in(vocab).items())),
        unk_token=vocab.unk_token,
        pad_token=vocab.pad_token,
        slots={id: n for id, n in vocab.slots.items() if vocab.tokens[id] != slot_name(n)},
        carried=dict(tok.state.carried),
    )


def _describe_unigram(tok: Any, tokens: list[str | None]) -> tuple[UnigramModel, Splitting]:
    """Names the gaps in `tokens`."""
    settings, splitting, scores = tok.model_settings(), tok.splitting, tok.scores.copy()
    if tok.byte_ids and tok.vocab.unk_id is None:
        raise cannot_write("a Unigram's byte fallback needs an unknown token there")
    for id in settings["user_defined"]:
        scores[id] = 0.1 * (len((tokens[id] or "").encode()) - 1)
    pieces, specials = tok.piece_ids.tolist(), tok.vocab[tok.vocab.special_tokens]
    hidden = sorted(set(range(len(tokens))).difference(pieces, specials))
    scores[hidden] = _NEVER
    if tok.vocab.unk_id is not None and scores.min() > settings["unknown_score"] + 10:
        # The lowest score sets that of an unknown character, and its piece has been dropped.
        scores[tok.vocab.unk_id] = settings["unknown_score"] + 10
    letters = set("".join(tokens[id] or "" for id in {*hidden} - {t.id for t in tok.added}))
    if splitting.metaspace and not all(letter in tok.vocab for letter in letters):
        patterns = dict.fromkeys(
            (*splitting.metaspace.patterns, SplitPattern(_INSIDE_NAMES, "match-back"))
        )
        if not any(start in (tokens[id] or "") for id in pieces for start in ("<0", "[u")):
            metaspace = replace(splitting.metaspace, patterns=tuple(patterns))
            splitting = replace(splitting, metaspace=metaspace)
    for id in hidden:
        tokens[id] = tokens[id] or f"<gap {id}>"
    found = {splitting.spelling_of(t): tokens[t.id] or "" for t in tok.added if not t.special}
    respelled = {text: token for text, token in found.items() if token[:1] == MARK != text[:1]}
    model = UnigramModel(scores=scores, byte_fallback=bool(tok.byte_ids), respelled=respelled)
    return model, splitting


def _check_ranks_suffice(tok: Tokenizer) -> None:
    """For a BPE from SentencePiece, where the leftmost of merges with one score goes first."""
    for token in tok.added:
        if token.normalized and token.text == tok.splitting.spelling_of(token):
            raise cannot_write(f"it would find {token.text!r} only at the start of a word")
    runs = [" " * length for length in range(200)]
    by_rank = tok.replace(scores=None).encode_batch(runs, threads=1).tolist()
    if tok.has_tied_words or by_rank != tok.encode_batch(runs, threads=1).tolist():  # type: ignore[attr-defined]
        raise cannot_write("it ranks all merges, and some of this model's have the same score")


def _describe_bpe(tok: Tokenizer, tokens: list[str | None]) -> tuple[MergeModel, list[AddedToken]]:
    """Respells `tokens` in place: without escapes, and with the marker as Hugging Face needs it."""
    settings, marked = tok.model_settings(), tok.marked_pieces()
    if settings["segmentation"] != "merge-order":
        raise cannot_write("it replays the merges, and segmentation='longest-match' cuts otherwise")
    if settings.get("scores") is not None:
        _check_ranks_suffice(tok)
    marker, added = marked.spelling.marker, list(tok.added)
    for token in added if tok.splitting.metaspace else ():
        if token.text != tokens[token.id] and token.id in tok.merge_ids:  # type: ignore[attr-defined]
            raise cannot_write(f"the added {token.text!r} would rename a token that merges use")
    suffix = marker if marked.is_glued else None
    for id, text, ends_word in marked.pieces:
        tokens[id] = text + (suffix or SEPARATE_MARKER) * ends_word
    if marker is not None and suffix is None:
        added = [_as_marked_word(token) for token in added]
    if suffix and (tok.byte_ids or settings["ignore_merges"]):
        raise cannot_write("its end_of_word_suffix works with neither bytes nor whole words")
    model = replace(
        _merge_model(tok, tokens),
        suffix=suffix,
        marker=None if suffix else marker,
        byte_fallback=bool(tok.byte_ids),
        spaced=settings["spaced"],
    )
    return model, added


def _as_marked_word(token: AddedToken) -> AddedToken:
    """The normaliser that marks words makes every normalised token a whole word, and no other."""
    if token.between_spaces != token.normalized:
        raise cannot_write(f"its end-of-word marker would change where {token.text!r} is found")
    if not token.between_spaces:
        return token
    # The space tells it from a piece with the same letters.
    return replace(token, text=" " + token.text, between_spaces=False, single_word=False)


def _merge_model(tok: Tokenizer, tokens: Sequence[str | None]) -> MergeModel:
    settings = tok.model_settings()
    return MergeModel(
        merges=[(tokens[a] or "", tokens[b] or "") for a, b, _ in tok.lineage().merges],
        **{name: settings[name] for name in ("ignore_merges", "fuse_unknown", "drop_unknown")},
    )
