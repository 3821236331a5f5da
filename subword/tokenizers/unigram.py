"""Kudo's unigram language model, as in T5 and XLM-R: of all ways to cut a word, the likeliest."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from subword._kernels.encode.encoder import Encoder
from subword._kernels.encode.pipeline import Rules
from subword._kernels.models.word_models import WordCollector
from subword._kernels.tables.trie import Trie
from subword._kernels.tables.word_table import WordTable
from subword._kernels.unigram.paths import BYTE_OFFSETS, BestPath
from subword._util.checks import check_bool, check_choice, check_float, check_int
from subword._util.progress import Progress
from subword.corpus.counting import WordCounts
from subword.errors import InputError
from subword.text.metaspace import MARK, escape, unescape
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.decoder import Decoder
from subword.tokenizers.hooks import Entry, Step, needs_border, normal_word
from subword.tokenizers.lineage import Lineage
from subword.tokenizers.piece_decoder import piece_decoder
from subword.tokenizers.state import derived
from subword.tokenizers.training.unigram_trainer import STEPS_PER_NAT, UnigramOptions, learn_pieces
from subword.vocab import Vocab, is_slot_name

#: An unknown character scores this much less than the rarest piece.
UNKNOWN_PENALTY = 10.0
#: No sum of such scores overflows a float32.
LARGEST_SCORE = 1e20
MAX_NBEST = 10_000
CUTS_EXPLAINED = 5
#: Among the numbers of a text's words, added tokens have their ids plus this.
_ADDED = 1 << 30


class Unigram(Tokenizer):
    """Each piece has a probability, and a word is cut where their product is highest. A space is
    written `▁`, and one is put before the text.

    >>> tok = Unigram.train_from_counts({"fast": 4, "faster": 3, "tall": 5, "taller": 4})
    >>> tok.tokenize("tallest faster")
    ['▁tall', 'e', 's', 't', '▁faster']

    Training options:
        vocab_size: the number of tokens in all (8,000 by default, or more for a huge alphabet).
        max_token_length=16: the most characters in a piece.
        min_frequency=2: a rarer string never becomes a piece.
        special_tokens=("<unk>", "<s>", "</s>", "<pad>"), unused=0: the first ids, and then slots.
        alphabet: characters to include even if unseen. max_alphabet: keep only the commonest.
        byte_fallback=False: write an unknown character as its bytes, and not as <unk>.
        lowercase=False, normalization=None: "NFC" or "NFKC".
    """

    kind = "unigram"
    training_options = UnigramOptions
    keeps_whitespace = True
    overlapping = False
    samples = True

    def __init__(
        self,
        vocab: Vocab,
        scores: ArrayLike,
        *,
        unmatched: ArrayLike = (),
        user_defined: ArrayLike = (),
        unknown_score: float | None = None,
        float32: bool = False,
        byte_offsets: str = "character",
        **shared: Any,
    ) -> None:
        """`scores` are by id. Text never matches a special token, an id in `unmatched`, or one past
        the scores. The ids in `user_defined` are favoured as SentencePiece favours them.

        With `float32`, sums are rounded as there. With byte fallback, `byte_offsets` says what a
        byte covers: its "character", the whole unknown "run", or nothing unless it is the "last".
        """
        super().__init__(vocab, **shared)
        self._scores = np.array(scores, np.float64)
        is_sound = self._scores.ndim == 1 and (abs(self._scores) <= LARGEST_SCORE).all()
        if not is_sound or len(self._scores) > len(vocab.tokens):
            raise InputError("a Unigram needs one finite score for each of its pieces")
        self._unmatched = _checked_ids("unmatched", unmatched, len(self._scores))
        self._user_defined = _checked_ids("user_defined", user_defined, len(self._scores))
        self._float32 = check_bool("float32", float32)
        self._byte_offsets = check_choice("byte_offsets", byte_offsets, BYTE_OFFSETS)
        if unknown_score is None:
            ordinary = np.delete(self._scores, [*self._unmatched, *self._user_defined])
            unknown_score = float(ordinary.min() if len(ordinary) else 0) - UNKNOWN_PENALTY
        self._unknown_score = check_float(
            "unknown_score", unknown_score, minimum=-2 * LARGEST_SCORE, maximum=LARGEST_SCORE
        )

    @classmethod
    def learn(
        cls, counts: WordCounts, options: UnigramOptions, threads: int, progress: Progress
    ) -> Self:
        vocab, scores = learn_pieces(counts, options, threads, progress)
        reserved = len(vocab) - len(scores)
        return cls(
            vocab,
            np.pad(scores, (reserved, 0)),
            unmatched=range(reserved),
            byte_fallback=options.byte_fallback,
            splitting=options.final_splitting(),
        )

    @derived
    def scores(self) -> np.ndarray:
        """By id, the log of each piece's probability; 0 for a special token and the like."""
        scores = self._padded_scores()
        if self._new_words:
            # A new word just outscores its old cut, and so disturbs other words least.
            old, floor = self._model_of(self._is_piece, scores), self._unknown_score
            for id in self._new_words:
                token = self.vocab.to_tokens(id)
                best = max(old.nbest(token, 1)[0][1], floor + UNKNOWN_PENALTY)
                scores[id] = best + len(token) / STEPS_PER_NAT
        scores.flags.writeable = False
        return scores

    @property
    def piece_ids(self) -> np.ndarray:
        """The ids that the model cuts text into, in order."""
        return np.flatnonzero(self._with_new_words)

    def nbest(self, text: str, n: int) -> list[tuple[list[int], float]]:
        """The `n` likeliest ways to cut a text, or all if there are fewer, as (ids, score).

        The first is that of `encode`. A score is the sum of its pieces' `scores`.
        """
        check_int("n", n, minimum=1, maximum=MAX_NBEST)
        table, (rules, model) = WordTable(), self._for_nbest
        numbers = Encoder(rules, WordCollector(table), 1024).encode(text, False)
        cuts = [model.nbest(word, n) for word in WordCounts.from_table(table, self.splitting).words]
        # A path is its score, the path that it goes on from, and its last word's ids.
        paths: list[tuple[float, Any, list[int]]] = [(0.0, None, [])]
        for number in numbers:
            own = cuts[number] if number < _ADDED else [([number - _ADDED], 0.0)]
            longer = [
                (path[0] + score, path, ids)
                for rank, (ids, score) in enumerate(own, 1)
                for path in paths[: n // rank]
            ]
            paths = sorted(longer, key=itemgetter(0), reverse=True)[:n]
        return [(_ids_along(path), path[0]) for path in paths]

    @derived
    def _for_nbest(self) -> tuple[Rules, BestPath]:
        added = (replace(token, id=token.id + _ADDED) for token in self.tokens_to_find())
        return self.splitting.compile(added), self.encoder.model

    def _padded_scores(self) -> np.ndarray:
        return np.pad(self._scores, (0, self.num_ids - len(self._scores)))

    @derived
    def _is_piece(self) -> np.ndarray:
        """By id, whether text can match it by the score that it was given."""
        is_piece = np.arange(self.num_ids) < len(self._scores)
        is_piece[self._unmatched] = False
        is_piece[[token.id for token in self.added if token.special or not token.is_piece]] = False
        if self.vocab.gaps:
            is_piece &= [token is not None for token in self.vocab.tokens]
        return is_piece

    @derived
    def _new_words(self) -> list[int]:
        """The slots that `add_words` has filled with pieces."""
        others = {*np.flatnonzero(~self._is_piece).tolist()} - {token.id for token in self.added}
        tokens = self.vocab.tokens
        return [
            id
            for id in sorted(others - {*self.byte_ids})
            if (token := tokens[id]) and not is_slot_name(token) and id in self.vocab.slots
        ]

    @property
    def _with_new_words(self) -> np.ndarray:
        is_piece = self._is_piece.copy()
        is_piece[self._new_words] = True
        return is_piece

    def _model_of(self, is_piece: np.ndarray, scores: np.ndarray) -> BestPath:
        vocab, scores = self.vocab, scores.copy()
        for id in self._user_defined:
            scores[id] = 0.1 * (len((vocab.tokens[id] or "").encode()) - 1)
        pieces = list(compress(vocab.tokens, is_piece.tobytes()))
        return BestPath(
            Trie(pieces, np.flatnonzero(is_piece).data, []),
            scores,
            self._unknown_score,
            -1 if vocab.unk_id is None else vocab.unk_id,
            self.byte_ids,
            self._float32,
            self._byte_offsets,
        )

    def model_settings(self) -> dict[str, Any]:
        return {
            "float32": self._float32,
            "byte_offsets": self._byte_offsets,
            "unknown_score": self._unknown_score,
            "unmatched": self._unmatched,
            "user_defined": self._user_defined,
            "scores": self._scores.tolist(),
        }

    def build_model(self) -> BestPath:
        return self._model_of(self._with_new_words, self.scores)

    def build_decoder(self) -> Decoder:
        return piece_decoder(self)

    def entry_for(self, word: str) -> Entry:
        text = normal_word(self.splitting.for_whole_words(), word)
        # A normaliser that marks spaces seeks the word with its mark, which touches the last word.
        is_marked = self.splitting.normalize(text).startswith(MARK)
        sought = {"normalized": True, "single_word": needs_border(text) and not is_marked}
        match self.splitting.words(text):
            case [token]:
                # Where no spaces are written, a word seldom comes after one.
                bare = token.removeprefix(MARK)
                twin = None if needs_border(text) or bare == token else bare
                return Entry(text, token, twin=twin, if_sought=sought)
        return Entry(text, MARK + escape(text).replace(" ", MARK), sought)

    def word_typed_as(self, token: str) -> str:
        return unescape(token.replace(MARK, " ")).strip() or token

    def symbol_ids(self) -> set[int]:
        letters = (id for id, token in enumerate(self.vocab.tokens) if token and len(token) == 1)
        return {*letters, *self._unmatched, *self._user_defined, *self.byte_ids}

    def lineage(self) -> Lineage:
        return Lineage([])

    def pieces_of(self, token: str) -> list[int]:
        return self.encoder.model.nbest(token.replace(" ", MARK), 1)[0][0]

    def steps(self, word: str, ids: list[int]) -> Iterator[Step]:
        # The word as the model saw it is its tokens, with a noncharacter for what it did not know.
        spelled: dict[int | None, bytes] = {self.vocab.unk_id: "\U0010ffff".encode()}
        spelled |= {id: bytes([byte]) for byte, id in enumerate(self.byte_ids)}
        seen = b"".join(spelled.get(id) or self.vocab.to_tokens(id).encode() for id in ids)
        cuts = self.encoder.model.nbest(seen.decode(errors="replace"), CUTS_EXPLAINED)
        for rank, (cut, score) in reversed(list(enumerate(cuts, 1))):
            yield Step("cut", "", tuple(self.vocab.to_tokens(cut)), number=rank, score=score)

    def renumbered(self, new_ids: np.ndarray, **shared: Any) -> Self:
        kept = np.flatnonzero(new_ids[: len(self._scores)] >= 0)
        scores = np.zeros(new_ids[kept].max(initial=-1) + 1)
        scores[new_ids[kept]] = self._scores[kept]
        moved = {"unmatched": new_ids[self._unmatched], "user_defined": new_ids[self._user_defined]}
        listed = {name: ids[ids >= 0] for name, ids in moved.items()}
        return self.replace(scores=scores, **listed, **shared)


def _checked_ids(name: str, ids: Any, size: int) -> list[int]:
    return [check_int(f"an id in {name}", id, maximum=size - 1) for id in ids]


def _ids_along(path: Any) -> list[int]:
    words: list[Iterable[int]] = []
    while path:
        _, path, ids = path
        words.append(ids)
    return [id for ids in reversed(words) for id in ids]
