"""Puts words into a tokenizer's `[unusedN]` slots, and takes them out. No other id ever moves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from subword._util.checks import check_bool, check_texts
from subword.errors import InputError, warn
from subword.text.added_tokens import AddedToken
from subword.tokenizers.hooks import Entry
from subword.vocab import is_slot_name, slot_name

if TYPE_CHECKING:
    from subword.tokenizers.base import Tokenizer

T = TypeVar("T", bound="Tokenizer")


def with_words(
    tok: T, words: Iterable[str], *, special: bool = False, grow: bool = False
) -> tuple[T, dict[str, int]]:
    """A tokenizer in which each word is one token, and the words' ids. `tok` stays as it is."""
    check_bool("grow", grow)
    words, vocab = check_texts("words", words), tok.vocab
    if check_bool("special", special):
        return _with_special_tokens(tok, words, grow)
    ids = {word: vocab[word] for word in words if word in vocab.special_tokens}
    entries = {word: tok.entry_for(word) for word in words if word not in ids}
    present = {word: _present_id(tok, entry) for word, entry in entries.items()}
    ids |= {word: id for word, id in present.items() if id is not None}
    wanted = {entry.token: entry for word, entry in entries.items() if word not in ids}
    _refuse_reserved(tok, wanted.values())

    # A token that is there already, but out of the model's reach, needs only to be looked for.
    places = {token: vocab[token] for token in wanted if token in vocab}
    unreached = set(places)
    found = {token.id for token in tok.added}
    twins = {
        entry.twin: entry
        for word, entry in entries.items()
        if entry.twin and entry.twin not in vocab and present[word] not in found
    }
    new = [token for token in wanted if token not in unreached]
    if not grow and len(new) + len(twins) > len(free_slots(tok)):
        # With one slot for a word, it is searched for, and a space before it is a token.
        unreached |= {entry.token for entry in twins.values()}
        twins = {}
    places |= zip([*new, *twins], _room_for(tok, len(new) + len(twins), grow), strict=True)
    added = [
        entry.added_token(places[token])
        for token, entry in wanted.items()
        if entry.matching or token in unreached
    ]
    names = {places[token]: token for token in (*new, *twins)}
    changed = _edited(tok, names, added) if places else tok

    ids |= {word: places[entry.token] for word, entry in entries.items() if word not in ids}
    for word, entry in entries.items():
        if _present_id(changed, entry) != ids[word]:
            raise InputError(
                f"{word!r} can't be one token, since another added token is found inside it; "
                "leave one of the two out"
            )
    return changed, {word: ids[word] for word in words}


def _with_special_tokens(tok: T, words: list[str], grow: bool) -> tuple[T, dict[str, int]]:
    vocab, found = tok.vocab, {token.text: token.id for token in tok.added}
    ids = {word: found.get(word, vocab.get(word)) for word in words}
    for word, id in ids.items():
        if id is not None and id not in tok.reserved_ids and tok.encode(word) != [id]:
            raise InputError(f"{word!r} is a piece of words, so it can't be special; respell it")
    # A slot that becomes special under its own name is not free for another.
    new = [word for word, id in ids.items() if id is None]
    room = _room_for(tok, len(new), grow, taken=ids.values())
    places: dict[str, Any] = ids | dict(zip(new, room, strict=True))
    added = [
        AddedToken(id, word, special=True, is_piece=id not in room and id not in vocab.slots)
        for word, id in places.items()
        if word not in vocab.special_tokens
    ]
    return _edited(tok, {token.id: token.text for token in added}, added), places


def without_words(tok: T, words: Iterable[str]) -> tuple[T, dict[str, int]]:
    """A tokenizer in which the words' slots are free again, and the ids that they had."""
    filled = filled_slots(tok)
    by_token = {tok.entry_for(word).token: word for word in filled}
    ids, released = {}, set()
    for word in check_texts("words", words):
        known = word if word in filled else by_token.get(tok.entry_for(word).token)
        if known is None:
            raise InputError(f"{word!r} is not in a slot, so it can't be released; leave it out")
        ids[word] = filled[known]
        released.add(known)
    slots = (id for id, word in _words_by_slot(tok).items() if word in released)
    return _edited(tok, {id: slot_name(tok.vocab.slots[id]) for id in slots}), ids


def filled_slots(tok: Tokenizer) -> dict[str, int]:
    """The word in each filled slot, normalised, with its id; of two, the first."""
    filled: dict[str, int] = {}
    for id, word in _words_by_slot(tok).items():
        filled.setdefault(word, id)
    return filled


def _words_by_slot(tok: Tokenizer) -> dict[int, str]:
    found = {token.id: token.text for token in tok.added}
    roles = {tok.vocab.unk_id, tok.vocab.pad_id, *tok.template.ids}
    return {
        id: found.get(id) or tok.word_typed_as(token)
        for id, token in _slot_tokens(tok).items()
        if token.strip() and not is_slot_name(token) and id not in roles
    }


def free_slots(tok: Tokenizer) -> list[int]:
    """Some published models give a slot a job without renaming it, and that one is not free."""
    in_use = {*(token.id for token in tok.added), *tok.template.ids}
    return [id for id, name in _slot_tokens(tok).items() if is_slot_name(name) and id not in in_use]


def adopt_typed_words(tok: T, source: str) -> T:
    """Make whatever someone typed over a slot of a saved file one token, as `add_words` would."""
    found = {token.id: token for token in tok.added}
    names: dict[int, str] = {}
    vocab = tok.vocab
    has_repeats = len(vocab.ids) < len(vocab)
    repeated = {token for token, n in Counter(vocab if has_repeats else ()).items() if n > 1}
    added = []
    for id, typed in _slot_tokens(tok).items():
        if id in found and (
            found[id].special or typed in (found[id].text, tok.entry_for(found[id].text).token)
        ):
            continue
        if is_slot_name(typed) or not typed.strip():
            names |= {id: typed} if id in found else {}
            continue
        entry = tok.entry_for(tok.word_typed_as(typed))
        if id in found and found[id].text == entry.text:
            continue
        if entry.twin:
            forms = (entry.token, entry.twin)
            is_entry = id not in found and typed in forms and typed not in repeated
            if is_entry and all(form in tok.vocab for form in forms):
                continue
            # One slot can't hold both of its forms, so it is searched for.
            entry = entry._replace(matching=entry.if_sought)
        # The string stays as it was typed, unless that would hide it or another token.
        shared = typed in repeated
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
    tokens = {id: tok.vocab.tokens[id] for id in (() if tok.overlapping else tok.vocab.slots)}
    return {id: token for id, token in tokens.items() if token is not None}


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


def _room_for(
    tok: Tokenizer, needed: int, grow: bool, taken: Collection[int | None] = ()
) -> list[int]:
    free = [id for id in free_slots(tok) if id not in taken]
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


def _edited(tok: T, names: Mapping[int, str], added: Collection[AddedToken] = ()) -> T:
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
    specials = [token for token in vocab.special_tokens if vocab[token] not in names]
    specials += [token.text for token in added if token.special]
    edited = vocab.with_tokens(tokens, slots=slots, special_tokens=specials)
    return tok.replace(vocab=edited, added=[*kept, *added])
