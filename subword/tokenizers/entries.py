"""What each kind of tokenizer must hold for a word to be one token."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from subword.added_tokens import AddedToken
from subword.errors import InputError
from subword.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.bpe import BPE
from subword.tokenizers.byte_bpe import ByteBPE
from subword.tokenizers.charngram import CharNGram
from subword.tokenizers.spelling import spell_bytes
from subword.tokenizers.wordpiece import WordPiece

_AT_WHITESPACE = Splitting()
_WHOLE_WORD = {"normalized": True, "single_word": True}
_BETWEEN_SPACES = {"normalized": True, "between_spaces": True}


@dataclass(frozen=True)
class Entry:
    #: The word, normalised. A continuation's has no prefix.
    text: str
    #: Its string in the vocabulary.
    token: str
    #: The flags of the AddedToken that finds it, or None if the model does so by itself.
    matching: Mapping[str, bool] | None = None
    #: It is not the whole of its word's encoding: a WordPiece continuation, or one of many n-grams.
    partial: bool = False

    def added_token(self, id: int) -> AddedToken:
        return AddedToken(id, self.text, **(self.matching or _WHOLE_WORD))


def entry_for(tok: Tokenizer, word: str) -> Entry:
    if isinstance(tok, WordPiece):
        continues = tok._prefix and word.lstrip().startswith(tok._prefix)
        return _continuation(tok, word) if continues else _wordpiece_entry(tok, word)
    if isinstance(tok, BPE):
        return _bpe_entry(tok, word)
    if isinstance(tok, CharNGram):
        return _ngram_entry(tok, word)
    return _byte_entry(tok, word)


def word_typed_as(tok: Tokenizer, token: str) -> str:
    """The word that someone means, who types `token` into a saved vocabulary."""
    if isinstance(tok, BPE):
        return tok._spelling.read(token)[0]
    return token.removeprefix(spell_bytes(b" ")) if isinstance(tok, ByteBPE) else token


def _wordpiece_entry(tok: WordPiece, word: str) -> Entry:
    text = _normal(tok, word)
    if tok._splitting.words(text) == [text] and len(text) <= tok._max_word_length:
        return Entry(text, text)
    # Ideographs get spaces of their own, so a letter beside those is no part of the word.
    spaced = tok._splitting.normalize(text)
    return Entry(text, text, {**_WHOLE_WORD, "single_word": spaced[0] != " " or spaced[-1] != " "})


def _continuation(tok: WordPiece, word: str) -> Entry:
    text = _normal(tok, word.lstrip().removeprefix(tok._prefix), shown_as=word)
    if len(tok._splitting.words("a" + text)) != 1 or len(text) >= tok._max_word_length:
        raise InputError(
            f"{word!r} can never continue a word, being too long or holding a space, punctuation "
            f"or an ideograph; add it without {tok._prefix}"
        )
    return Entry(text, tok._prefix + text, partial=True)


def _bpe_entry(tok: BPE, word: str) -> Entry:
    text, splitting = _normal(tok, word), tok._splitting
    if splitting.rule in ("whitespace", "spaces") and not splitting.patterns:
        return Entry(text, tok._spelling.write(text, True), _BETWEEN_SPACES)
    return Entry(text, tok._spelling.write(text, True), _WHOLE_WORD)


def _byte_entry(tok: Tokenizer, word: str) -> Entry:
    _normal(tok, word)
    if word != word.strip():
        raise InputError(
            f"{word!r} has whitespace at an end, and would not be found after another word; "
            "add it without"
        )
    text = tok._splitting.normalize(word)
    return Entry(text, spell_bytes(text.encode()), _WHOLE_WORD)


def _ngram_entry(tok: CharNGram, word: str) -> Entry:
    text = _normal(tok, word)
    if tok._splitting.words(text) != [text]:
        raise InputError(f"{word!r} is several words to a CharNGram; add them one by one")
    return Entry(text, f"<{text}>" if tok.buckets is None else text, partial=True)


def _normal(tok: Tokenizer, word: str, shown_as: str | None = None) -> str:
    """As the model will see it, with single spaces inside and none around ideographs."""
    text = replace(tok._splitting, ideographs=False).normalize(word)
    parts = _AT_WHITESPACE.words(text)
    if not parts:
        raise InputError(f"{shown_as or word!r} is blank once it is normalised; leave it out")
    # Some rules take whitespace other than a plain space for part of a word.
    return text if tok._splitting.words(text) == [text] else " ".join(parts)
