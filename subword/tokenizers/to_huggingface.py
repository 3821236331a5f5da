"""Writes a tokenizer as a Hugging Face folder or a vocab.txt, with the same ids there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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
from subword.splitting import Splitting
from subword.template import Template
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE
from subword.tokenizers.byte_bpe import ByteBPE
from subword.tokenizers.loading import load
from subword.tokenizers.merging import MergingTokenizer
from subword.tokenizers.options import BERT_SPECIAL_TOKENS
from subword.tokenizers.spelling import spell_bytes, unspell_bytes
from subword.tokenizers.wordpiece import WordPiece
from subword.vocab import slot_name


def write_files(tok: Tokenizer, folder: Path, source: Path | None = None) -> None:
    """Fill a folder that exists. `source` is the model folder that the tokenizer is for, whose
    settings, such as a chat template, are kept, and whose config.json the caller copies."""
    record, typed_model = _describe(tok), False
    if source is not None:
        record = _with_settings_of(load(source), record)
        typed_model = Config.read(source).name is not None
    for name, text in format_files(record, typed_model=typed_model).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())


def _with_settings_of(original: Tokenizer, record: Record) -> Record:
    """For a tokenizer that was read from elsewhere, such as the model's vocab.txt alone."""
    if original._carried and original._carried.items() <= record.carried.items():
        return record
    ours, theirs = record.template, original._template
    unset = {
        name: getattr(theirs, name)
        for name in ("max_length", "padding_side", "truncation_side")
        if getattr(ours, name) == getattr(Template(), name)
    }
    template = replace(ours, roles=tuple(sorted(dict(theirs.roles + ours.roles).items())), **unset)
    return replace(record, template=template, carried={**record.carried, **original._carried})


def export_vocab_txt(tok: Tokenizer, path: StrPath) -> None:
    if not isinstance(tok, WordPiece):
        raise FormatError(
            f"vocab.txt holds only WordPiece, and would cut this {type(tok).__name__}'s text "
            "differently; export in the format 'huggingface'"
        )
    text = format_vocab_txt(tok.vocab._tokens)
    splitting, cure = tok._splitting, "export in the format 'huggingface'"
    if tok._prefix != "##" or splitting.rule != "bert" or splitting.patterns:
        raise FormatError(f"vocab.txt implies BERT's splitting and ##, which this lacks; {cure}")
    for token in tok._added:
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


def _settings_lost_in_vocab_txt(tok: WordPiece) -> list[str]:
    """The casing, which readers assume differently, and whatever else is not as in BERT."""
    splitting, usual = tok._splitting, Splitting("bert", clean=True, ideographs=True)
    names = ["lowercase", *["strip_accents"] * (splitting.strip_accents != splitting.lowercase)]
    names += [
        name
        for name in ("normalization", "clean", "ideographs")
        if getattr(splitting, name) != getattr(usual, name)
    ]
    lost = [f"{name}={getattr(splitting, name)!r}" for name in names]
    if tok._max_word_length != WordPieceModel().max_word_length:
        lost.append(f"words of up to {tok._max_word_length} characters")
    if others := [t for t in tok.vocab.special_tokens if t not in BERT_SPECIAL_TOKENS]:
        lost.append(f"special_tokens={others!r}")
    return lost


def _describe(tok: Tokenizer) -> Record:
    vocab, tokens, added = tok.vocab, list(tok.vocab._tokens), list(tok._added)
    model: WordPieceModel | MergeModel
    if isinstance(tok, WordPiece):
        model = WordPieceModel(
            prefix=tok._prefix, max_word_length=tok._max_word_length, clean_up=tok._clean_up
        )
        # An added token is known there by its entry in the vocabulary, and normalised again.
        added = [replace(token, text=vocab.to_tokens(token.id)) for token in added]
    elif isinstance(tok, ByteBPE):
        respelled = {
            token.text: spell_bytes(token.text.encode())
            for token in added
            if unspell_bytes(token.text) not in (None, token.text.encode())
        }
        model = replace(_merge_model(tok, tokens), byte_level=True, respelled=respelled)
    elif isinstance(tok, BPE):
        model, added = _describe_bpe(tok, tokens)
    else:
        raise cannot_write("it has no model of character n-grams")
    for token in added:
        if token.between_spaces:
            raise cannot_write(f"it can't match the added {token.text!r} only between spaces")
        tokens[token.id] = token.text
    if len(set(tokens)) < len(set(vocab._tokens)):
        repeated = Counter(filter(None, tokens)).most_common(1)[0][0]
        raise cannot_write(f"two of its tokens would both be spelled {repeated!r}")
    return Record(
        model=model,
        tokens=tokens,
        splitting=tok._splitting,
        added=added,
        template=replace(tok._template, roles=tuple(tok._template.roles_in(vocab).items())),
        unk_token=vocab._unk_token,
        pad_token=vocab._pad_token,
        slots={id: n for id, n in vocab._slots.items() if vocab._tokens[id] != slot_name(n)},
        carried=dict(tok._carried),
    )


def _describe_bpe(tok: BPE, tokens: list[str | None]) -> tuple[MergeModel, list[AddedToken]]:
    """Respells `tokens` in place: without escapes, and with the marker as Hugging Face needs it."""
    if tok._segmentation != "merge-order":
        raise cannot_write("it replays the merges, and segmentation='longest-match' cuts otherwise")
    marker, added = tok._spelling.marker, list(tok._added)
    suffix = marker if tok._glued_marker else None
    for id, text, ends_word in tok._pieces():
        tokens[id] = text + (suffix or SEPARATE_MARKER) * ends_word
    if marker is not None and suffix is None:
        added = [_as_marked_word(token) for token in added]
    if suffix and (tok._byte_fallback or tok._ignore_merges):
        raise cannot_write("its end_of_word_suffix works with neither bytes nor whole words")
    model = replace(
        _merge_model(tok, tokens),
        suffix=suffix,
        marker=None if suffix else marker,
        byte_fallback=tok._byte_fallback,
        spaced=tok._spaced,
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


def _merge_model(tok: MergingTokenizer, tokens: Sequence[str | None]) -> MergeModel:
    lefts, rights, _ = tok._merge_ids.tolist()
    return MergeModel(
        merges=[(tokens[a] or "", tokens[b] or "") for a, b in zip(lefts, rights, strict=True)],
        ignore_merges=tok._ignore_merges,
        fuse_unknown=tok._fuse_unknown,
        drop_unknown=tok._drop_unknown,
    )
