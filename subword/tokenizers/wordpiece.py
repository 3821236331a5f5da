"""BERT's tokenizer: the longest known piece at each place, with `##` on all but the first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from subword._kernels.models.match_models import WordPieces
from subword._kernels.models.model import Model
from subword._util.checks import check_bool, check_choice, check_int, check_text, check_texts
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts
from subword.errors import InputError
from subword.text.normalizing import steps_for
from subword.text.splitting import Splitting
from subword.text.template import BERT_SPECIAL_TOKENS
from subword.tokenizers.decoder import Decoder
from subword.tokenizers.hooks import (
    Entry,
    LongestMatching,
    Step,
    as_found,
    normal_word,
)
from subword.tokenizers.lineage import Lineage
from subword.tokenizers.merges import TrainedByMerging
from subword.tokenizers.state import derived
from subword.tokenizers.training.draft import Draft, choose_alphabet, count_characters, to_symbols
from subword.tokenizers.training.options import CharacterMergeOptions
from subword.vocab import Vocab

PREFIX = "##"
#: What BERT's decoder does to each piece, in order, once it has its leading space.
_CLEAN_UP = (
    *((f" {tail}", tail) for tail in ".?!,"),
    (" ' ", "'"),
    *((f" {tail}", tail) for tail in ("n't", "'m")),
    (" do not", " don't"),
    *((f" {tail}", tail) for tail in ("'s", "'ve", "'re")),
)


@dataclass(frozen=True, kw_only=True)
class WordPieceOptions(CharacterMergeOptions):
    special_tokens: Sequence[str] = BERT_SPECIAL_TOKENS
    unused: int = 100
    strip_accents: bool = False
    score: str = "frequency"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("score", self.score, ("frequency", "likelihood"))

    def splitting(self) -> Splitting:
        casing = {"strip_accents": self.strip_accents, "lowercase": self.lowercase}
        steps = steps_for(self.normalization, clean=True, ideographs=True, **casing)
        return Splitting("bert", steps)


class WordPiece(TrainedByMerging):
    """A word that can't be spelled from the pieces, or has over 100 characters, is one [UNK].

    >>> WordPiece.from_tokens(["[UNK]", "love", "##ly"]).tokenize("lovely day")
    ['love', '##ly', '[UNK]']

    Training options:
        vocab_size or merges: the number of tokens in all, or of merges (8,000 by default).
        unused=100: the `[unusedN]` slots that follow BERT's five special tokens.
        score="frequency": merge the commonest pair; "likelihood" divides by its halves' counts.
        tie_break="first-seen": among equal scores the pair met first; or "lowest-id".
        min_frequency=2: a rarer pair is never merged.
        alphabet: characters to include even if unseen. max_alphabet: keep only the commonest.
        lowercase=False, strip_accents=False, normalization=None: "NFC" or "NFKC".
        on_merge: a function that is shown each merge as it is made.
    """

    kind = "wordpiece"
    training_options = WordPieceOptions
    keeps_whitespace = False

    def __init__(
        self,
        vocab: Vocab,
        *,
        prefix: str = PREFIX,
        max_word_length: int = 100,
        clean_up: bool = True,
        **shared: Any,
    ) -> None:
        """`clean_up` makes `decode` leave out the space before `.`, `,`, `n't` and the like."""
        if vocab.unk_id is None:
            raise InputError("a WordPiece vocabulary needs an unknown token; add [UNK] to it")
        super().__init__(vocab, **shared)
        self._prefix = check_text("prefix", prefix)
        self._max_word_length = check_int("max_word_length", max_word_length)
        self._clean_up = check_bool("clean_up", clean_up)

    @classmethod
    def from_tokens(
        cls,
        tokens: Iterable[str],
        *,
        lowercase: bool = False,
        strip_accents: bool = False,
        normalization: str | None = None,
    ) -> Self:
        """A model whose ids are the positions in `tokens`. BERT's special tokens are recognised."""
        tokens = check_texts("tokens", tokens)
        vocab = Vocab.with_roles(tokens, [name for name in BERT_SPECIAL_TOKENS if name in tokens])
        options = WordPieceOptions(
            lowercase=lowercase, strip_accents=strip_accents, normalization=normalization
        )
        return cls(vocab, splitting=options.splitting())

    @classmethod
    def learn(
        cls, counts: WordCounts, options: WordPieceOptions, threads: int, progress: Progress
    ) -> Self:
        # Every letter gets both forms, so that it is known in a position where it was never seen.
        draft, letters = Draft.new(options), choose_alphabet(counts, options).items()
        first = {letter: draft.add(letter, seen[0]) for letter, seen in letters}
        later = {letter: draft.add(PREFIX + letter, seen[1]) for letter, seen in letters}
        draft.learn(
            to_symbols(counts, first, later),
            counts.counts,
            lambda left, right: left + right[len(PREFIX) :],
            threads,
            progress,
            options.score,
        )
        return cls(draft.to_vocab(), splitting=options.splitting())

    def model_settings(self) -> dict[str, Any]:
        return {
            "prefix": self._prefix,
            "max_word_length": self._max_word_length,
            "clean_up": self._clean_up,
        }

    @derived
    def _matching(self) -> LongestMatching:
        pieces = self.vocab.ids
        if apart := {token.id for token in self.added if not token.is_piece}:
            pieces = {token: id for token, id in pieces.items() if id not in apart}
        return LongestMatching(pieces, self._prefix, self._max_word_length)

    def longest_match(self) -> LongestMatching:
        return self._matching

    def build_model(self) -> Model:
        pieces = self._matching.pieces
        return WordPieces(pieces, self._prefix, self.vocab.unk_id, self._max_word_length)

    def build_decoder(self) -> Decoder:
        tokens, prefix = self.vocab.tokens, self._prefix

        def encoded(piece: str) -> bytes:
            if self._clean_up and not (piece[:1] == " " and piece[1:].isalnum()):
                for spaced, tidy in _CLEAN_UP:
                    piece = piece.replace(spaced, tidy)
            return piece.encode()

        def later(token: str) -> str:
            return token[len(prefix) :] if token.startswith(prefix) else " " + token

        return Decoder(
            self.vocab,
            [None if token is None else encoded(later(token)) for token in tokens],
            first_pieces=[None if token is None else encoded(token) for token in tokens],
        )

    def entry_for(self, word: str) -> Entry:
        splitting, prefix = self.splitting, self._prefix
        if prefix and word.lstrip().startswith(prefix):
            text = normal_word(splitting, word.lstrip().removeprefix(prefix), shown_as=word)
            if not self._can_continue(text) or len(text) >= self._max_word_length:
                raise InputError(
                    f"{word!r} can never continue a word, being too long or holding a space, "
                    f"punctuation or an ideograph; add it without {prefix}"
                )
            return Entry(text, prefix + text, partial=True)
        text = normal_word(splitting, word)
        if splitting.words(text) == [text] and len(text) <= self._max_word_length:
            return Entry(text, text)
        return Entry(text, text, as_found(text))

    def _can_continue(self, text: str) -> bool:
        return len(self.splitting.words("a" + text)) == 1

    def word_typed_as(self, token: str) -> str:
        return token

    def symbol_ids(self) -> set[int]:
        return {
            id
            for id, token in enumerate(self.vocab.tokens)
            if token and 1 in (len(token), len(token.removeprefix(self._prefix)))
        }

    def lineage(self) -> Lineage:
        return Lineage([])

    def pieces_of(self, token: str) -> list[int]:
        start = len(self._prefix) if token.startswith(self._prefix) and token != self._prefix else 0
        unknown = str(self.vocab.unk_token)
        return self.vocab[[piece or unknown for piece, _ in self._matching.walk(token, start)]]

    def steps(self, word: str, ids: list[int]) -> Iterator[Step]:
        word, taken = self.splitting.normalize(word).strip(), list[str]()
        fits = len(word) <= self._max_word_length
        for piece, start in self._matching.walk(word) if fits else [(None, 0)]:
            if piece is None:
                rest = (self._prefix if start else "") + word[start:]
                yield Step("unknown", rest, (str(self.vocab.unk_token),))
                return
            taken.append(piece)
            yield Step("match", piece, tuple(taken))

    def lacks(self, character: str, is_inside: bool) -> bool:
        """One character that has no piece makes its whole word unknown."""
        return any(
            (self._prefix if is_inside or place else "") + letter not in self.vocab
            for place, letter in enumerate(self.splitting.normalize(character).strip())
        )

    def renumbered(self, new_ids: np.ndarray, **shared: Any) -> Self:
        return self.replace(**shared)

    @property
    def join(self) -> Callable[[str, str], str]:
        return lambda left, right: left + right.removeprefix(self._prefix)

    def symbols_of(self, words: WordCounts) -> Iterator[tuple[str, int]]:
        """As in training, a letter gets a token for every position in which it can stand."""
        for letter, (first, later) in count_characters(words).items():
            yield letter, first
            if later or self._can_continue(letter):
                yield self._prefix + letter, later

    def with_merges(self, vocab: Vocab, merges: list[tuple[str, str]]) -> Self:
        return self.replace(vocab=vocab)
