"""BERT's tokenizer: the longest known piece at each place, with `##` on all but the first."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from subword._checks import check_bool, check_int, check_text, check_texts
from subword._kernels.match_models import WordPieces
from subword._kernels.model import Model
from subword._progress import Progress
from subword.corpus.counting import WordCounts
from subword.errors import InputError
from subword.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.decoding import Decoder
from subword.tokenizers.learning import Draft, choose_alphabet, to_symbols, vocab_with_roles
from subword.tokenizers.options import BERT_SPECIAL_TOKENS, WordPieceOptions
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


class WordPiece(Tokenizer):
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

    _kind = "wordpiece"
    _options = WordPieceOptions

    def __init__(
        self,
        vocab: Vocab,
        *,
        prefix: str = PREFIX,
        max_word_length: int = 100,
        clean_up: bool = True,
        splitting: Splitting | None = None,
        **shared: Any,
    ) -> None:
        """`clean_up` makes `decode` leave out the space before `.`, `,`, `n't` and the like."""
        if vocab.unk_id is None:
            raise InputError("a WordPiece vocabulary needs an unknown token; add [UNK] to it")
        super().__init__(vocab, splitting=splitting or WordPieceOptions().splitting(), **shared)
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
        vocab = vocab_with_roles(tokens, [name for name in BERT_SPECIAL_TOKENS if name in tokens])
        splitting = cls._splitting_for(
            lowercase=lowercase, strip_accents=strip_accents, normalization=normalization
        )
        return cls(vocab, splitting=splitting)

    @classmethod
    def _learn(cls, counts: WordCounts, options: WordPieceOptions, progress: Progress) -> Self:
        # Every letter gets both forms, so that it is known in a position where it was never seen.
        draft, letters = Draft(options), choose_alphabet(counts, options).items()
        first = {letter: draft.add(letter, seen[0]) for letter, seen in letters}
        later = {letter: draft.add(PREFIX + letter, seen[1]) for letter, seen in letters}
        draft.learn(
            to_symbols(counts, first, later),
            counts.counts,
            lambda left, right: left + right[len(PREFIX) :],
            progress,
            options.score,
        )
        return cls(draft.to_vocab(), splitting=options.splitting())

    def _model_settings(self) -> dict[str, Any]:
        return {
            "prefix": self._prefix,
            "max_word_length": self._max_word_length,
            "clean_up": self._clean_up,
        }

    def _build_model(self) -> Model:
        pieces = self._vocab._ids
        if apart := {token.id for token in self._added if not token.is_piece}:
            pieces = {token: id for token, id in pieces.items() if id not in apart}
        return WordPieces(pieces, self._prefix, self._vocab.unk_id, self._max_word_length)

    def _build_decoder(self) -> Decoder:
        tokens, prefix = self._vocab._tokens, self._prefix

        def encoded(piece: str) -> bytes:
            if self._clean_up and not (piece[:1] == " " and piece[1:].isalnum()):
                for spaced, tidy in _CLEAN_UP:
                    piece = piece.replace(spaced, tidy)
            return piece.encode()

        def later(token: str) -> str:
            return token[len(prefix) :] if token.startswith(prefix) else " " + token

        return Decoder(
            self._vocab,
            [None if token is None else encoded(later(token)) for token in tokens],
            first_pieces=[None if token is None else encoded(token) for token in tokens],
        )
