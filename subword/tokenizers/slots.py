"""Puts words into a tokenizer's `[unusedN]` slots, and takes them out. No other id ever moves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from subword._util.checks import check_bool, check_texts
from subword.errors import InputError, warn
from subword.text.added_tokens import AddedToken
from subword.tokenizers.hooks import Entry
from subword.vocab import is_slot_name, slot_name

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

T = TypeVar("T", bound="Tokenizer")


def with_words(tok: T, words: Iterable[str], *, grow: bool = False) -> tuple[T, dict[str, int]]:
    """A tokenizer in which each word is one token, and the words' ids. `tok` stays as it is."""
    check_bool("grow", grow)
    words, vocab = check_texts("words", words), tok.vocab
    ids = {word: vocab[word] for word in words if word in vocab.special_tokens}
    entries = {word: tok.entry_for(word) for word in words if word not in ids}
    present = {word: _present_id(tok, entry) for word, entry in entries.items()}
    ids |= {word: id for word, id in present.items() if id is not None}
    wanted = {entry.token: entry for word, entry in entries.items() if word not in ids}
    _refuse_reserved(tok, wanted.values())

    # A token that is there already, but out of the model's reach, needs only to be looked for.
    places = {token: vocab[token] for token in wanted if token in vocab}
    unreached = set(places)
    new = [token for token in wanted if token not in unreached]
    places |= zip(new, _room_for(tok, len(new), grow), strict=True)
    added = [
        entry.added_token(places[token])
        for token, entry in wanted.items()
        if entry.matching or token in unreached
    ]
    changed = _edited(tok, {places[token]: token for token in new}, added) if wanted else tok

    ids |= {word: places[entry.token] for word, entry in entries.items() if word not in ids}
    for word, entry in entries.items():
        if _present_id(changed, entry) != ids[word]:
            raise InputError(
                f"{word!r} can't be one token, since another added token is found inside it; "
                "leave one of the two out"
            )
    return changed, {word: ids[word] for word in words}


def without_words(tok: T, words: Iterable[str]) -> tuple[T, dict[str, int]]:
    """A tokenizer in which the words' slots are free again, and the ids that they had."""
    filled = filled_slots(tok)
    by_text = {tok.entry_for(word).token: id for word, id in filled.items()}
    ids = {}
    for word in check_texts("words", words):
        id = filled.get(word, by_text.get(tok.entry_for(word).token))
        if id is None:
            raise InputError(f"{word!r} is not in a slot, so it can't be released; leave it out")
        ids[word] = id
    return _edited(tok, {id: slot_name(tok.vocab.slots[id]) for id in ids.values()}), ids


def filled_slots(tok: Tokenizer) -> dict[str, int]:
    """The word in each filled slot, normalised, with its id."""
    found = {token.id: token.text for token in tok.added}
    return {
        found.get(id, token): id
        for id, token in _slot_tokens(tok).items()
        if token.strip() and not is_slot_name(token)
    }


def free_slots(tok: Tokenizer) -> list[int]:
    """Some published models give a slot a job without renaming it, and that one is not free."""
    in_use = {*(token.id for token in tok.added), *tok.template.ids}
    return [id for id, name in _slot_tokens(tok).items() if is_slot_name(name) and id not in in_use]


def adopt_typed_words(tok: T, source: str) -> T:
    """Make whatever someone typed over a slot of a saved file one token, as `add_words` would."""
    found = {token.id: token for token in tok.added}
    names: dict[int, str] = {}
    added = []
    for id, typed in _slot_tokens(tok).items():
        if id in found and typed in (found[id].text, tok.entry_for(found[id].text).token):
            continue
        if is_slot_name(typed) or not typed.strip():
            names |= {id: typed} if id in found else {}
            continue
        entry = tok.entry_for(tok.word_typed_as(typed))
        if id in found and found[id].text == entry.text:
            continue
        # The string stays as it was typed, unless that would hide it or another token.
        shared = tok.vocab[typed] != id or tok.vocab.tokens.index(typed) != id
        name = entry.token if entry.partial or shared else typed
        if (shared and name == typed) or (entry.token != typed and entry.token in tok.vocab):
            warn(f"{source} has {typed!r} in a slot, but it is a token already and keeps that id")
            names[id] = slot_name(tok.vocab.slots[id])
        elif entry.matching or name != entry.token:
            names[id] = name
            added.append(entry.added_token(id))
        elif name != typed or id in found:
            names[id] = name
    return _edited(tok, names, added) if names else tok


def _slot_tokens(tok: Tokenizer) -> dict[int, str]:
    """What each slot holds now, but for those that hold a special token."""
    if tok.overlapping:
        return {}
    vocab = tok.vocab
    tokens = {id: vocab.tokens[id] for id in vocab.slots}
    specials = {*vocab.special_tokens}
    return {id: name for id, name in tokens.items() if name is not None and name not in specials}


def _present_id(tok: Tokenizer, entry: Entry) -> int | None:
    if entry.partial:
        return tok.vocab.get(entry.token)
    try:
        ids = tok.encode(entry.text)
    except InputError:
        # It has a character that the model lacks, and the model has no unknown token.
        return None
    if len(ids) != 1 or ids[0] == tok.vocab.unk_id:
        return None
    # With no unknown token, a character that the model lacks may have been dropped.
    is_whole = tok.vocab.unk_id is not None or tok.decode(ids).strip() == entry.text
    return ids[0] if is_whole else None


def _refuse_reserved(tok: Tokenizer, entries: Iterable[Entry]) -> None:
    taken = {token.id for token in tok.added}
    for entry in entries:
        if is_slot_name(entry.text) or tok.vocab.get(entry.token) in taken:
            raise InputError(
                f"{entry.text!r} is spelled like a slot or a reserved token; leave it out"
            )


def _room_for(tok: Tokenizer, needed: int, grow: bool) -> list[int]:
    free = free_slots(tok)
    if needed <= len(free):
        return free[:needed]
    if tok.num_ids > len(tok.vocab.tokens):
        raise InputError(
            f"a {type(tok).__name__} with buckets can't take new words, since every bucket's id "
            "would move; it encodes them from their n-grams as it is"
        )
    if not grow:
        need = "1 new word needs a slot" if needed == 1 else f"{needed:,} new words need slots"
        have = f"only {len(free)} unused {'slot is' if len(free) == 1 else 'slots are'} free"
        raise InputError(
            f"{need}, but {have if free else '0 unused slots are free'}; add fewer, or append the "
            "rest with grow=True (--grow)"
        )
    return [*free, *range(tok.num_ids, tok.num_ids + needed - len(free))]


def _edited(tok: T, names: Mapping[int, str], added: Iterable[AddedToken] = ()) -> T:
    """The tokenizer with these ids renamed or appended, and looked for as `added` says."""
    vocab = tok.vocab
    tokens, slots, size = list(vocab.tokens), dict(vocab.slots), len(vocab.tokens)
    appended = sorted(id for id in names if id >= size)
    tokens += [None] * len(appended)
    for id, name in names.items():
        tokens[id] = name
    if not tok.overlapping:
        # As a slot, an appended word can be listed and released like any other.
        slots |= zip(appended, count(max(slots.values(), default=-1) + 1))
    kept = [token for token in tok.added if token.id not in names]
    return tok.replace(vocab=vocab.with_tokens(tokens, slots=slots), added=[*kept, *added])
