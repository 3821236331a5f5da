"""Writes a tokenizer as a Hugging Face folder or a vocab.txt, with the same ids there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from subword._files import StrPath, write_text
from subword.added_tokens import AddedToken
from subword.errors import FormatError, warn
from subword.formats.huggingface_config import Config
from subword.formats.huggingface_folder import format_files
from subword.formats.huggingface_record import (
    SEPARATE_MARKER,
    MergeModel,
    Record,
    WordPieceModel,
    cannot_write,
)
from subword.formats.vocab_txt import format_vocab_txt
from subword.normalizing import CLEAN, FORMS, IDEOGRAPHS, STRIP_ACCENTS
from subword.template import BERT_SPECIAL_TOKENS, Template
from subword.tokenizers.spelling import spell_bytes, unspell_bytes
from subword.vocab import slot_name

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer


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
    model: WordPieceModel | MergeModel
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
    elif tok.kind == "bpe":
        model, added = _describe_bpe(tok, tokens)
    else:
        raise cannot_write(f"it has no model like a {type(tok).__name__}")
    for token in added:
        if token.between_spaces:
            raise cannot_write(f"it can't match the added {token.text!r} only between spaces")
        tokens[token.id] = token.text
    if len(set(tokens)) < len(set(vocab.tokens)):
        repeated = Counter(filter(None, tokens)).most_common(1)[0][0]
        raise cannot_write(f"two of its tokens would both be spelled {repeated!r}")
    return Record(
        model=model,
        tokens=tokens,
        splitting=tok.splitting,
        added=added,
        template=replace(tok.template, roles=tuple(tok.template.roles_in(vocab).items())),
        unk_token=vocab.unk_token,
        pad_token=vocab.pad_token,
        slots={id: n for id, n in vocab.slots.items() if vocab.tokens[id] != slot_name(n)},
        carried=dict(tok.state.carried),
    )


def _describe_bpe(tok: Tokenizer, tokens: list[str | None]) -> tuple[MergeModel, list[AddedToken]]:
    """Respells `tokens` in place: without escapes, and with the marker as Hugging Face needs it."""
    settings, marked = tok.model_settings(), tok.marked_pieces()
    if settings["segmentation"] != "merge-order":
        raise cannot_write("it replays the merges, and segmentation='longest-match' cuts otherwise")
    marker, added = marked.spelling.marker, list(tok.added)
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
