"""Byte-pair encoding over characters, with an end-of-word marker (Sennrich et al. 2016)."""

import copy
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from subword._kernels.models.match_models import LongestMatch
from subword._kernels.models.merge_model import MergeOrder
from subword._kernels.models.merge_ranks import MergeRanks
from subword._kernels.models.model import Model
from subword._kernels.models.symbols import Alphabet
from subword._kernels.tables.word_table import WordTable
from subword._util.checks import check_bool, check_choice
from subword._util.progress import Progress
from subword._util.signatures import taking_options_of
from subword.corpus.counting import WordCounts
from subword.errors import InputError
from subword.ragged import Ragged
from subword.text.added_tokens import AddedToken
from subword.text.metaspace import MARK
from subword.text.normalizing import steps_for
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.decoder import Decoder
from subword.tokenizers.hooks import (
    WHOLE_WORD,
    Entry,
    MarkedPieces,
    Step,
    as_found,
    needs_border,
    normal_word,
)
from subword.tokenizers.merges import MergingTokenizer, as_pairs
from subword.tokenizers.spelling import BYTE_TOKENS, Spelling
from subword.tokenizers.state import derived
from subword.tokenizers.training.draft import Draft, choose_alphabet, count_characters, to_symbols
from subword.tokenizers.training.options import CharacterMergeOptions
from subword.vocab import Vocab

SEGMENTATIONS = ("merge-order", "longest-match")
_BETWEEN_SPACES = {"normalized": True, "between_spaces": True}


@dataclass(frozen=True, kw_only=True)
class BPEOptions(CharacterMergeOptions):
    special_tokens: Sequence[str] = ("[PAD]", "[UNK]")
    end_of_word: str | None = "_"
    byte_fallback: bool = False
    segmentation: str = "merge-order"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.end_of_word == "":
            object.__setattr__(self, "end_of_word", None)
        Spelling(self.end_of_word)
        check_bool("byte_fallback", self.byte_fallback)
        check_choice("segmentation", self.segmentation, SEGMENTATIONS)

    def splitting(self) -> Splitting:
        return Splitting(normalizer=steps_for(self.normalization, lowercase=self.lowercase))


class BPE(MergingTokenizer):
    """A word is its characters and then a marker; the commonest pair is merged, again and again.

    >>> tok = BPE.train_from_counts({"fast": 4, "faster": 3, "tall": 5, "taller": 4}, merges=10)
    >>> tok.tokenize("tallest faster")
    ['tall', 'e', 's', 't', '_', 'fast', 'er_']

    Training options:
        vocab_size or merges: the number of tokens in all, or of merges (8,000 by default).
        end_of_word="_": the marker, or None or "". Without one, `decode` can't put spaces back.
        tie_break="first-seen": among equal counts the pair met first; or "lowest-id".
        min_frequency=2: a rarer pair is never merged.
        special_tokens=("[PAD]", "[UNK]"), unused=0: the first ids, and the slots after them.
        alphabet: characters to include even if unseen. max_alphabet: keep only the commonest.
        byte_fallback=False: write an unknown character as its bytes, and not as [UNK].
        lowercase=False, normalization=None: "NFC" or "NFKC".
        segmentation="merge-order": replay the merges; or "longest-match", as the textbook does.
        on_merge: a function that is shown each merge as it is made.
    """

    kind = "bpe"
    training_options = BPEOptions

    def __init__(
        self,
        vocab: Vocab,
        merges: Iterable[Sequence[str]],
        *,
        end_of_word: str | None = "_",
        segmentation: str = "merge-order",
        glued_marker: bool = False,
        escaped: bool = True,
        pass_unknown: bool = False,
        spaced: bool = False,
        scores: Sequence[float] | None = None,
        **shared: Any,
    ) -> None:
        """With `glued_marker`, `low` starts as `l o w_`, as in other tools, and not as `l o w _`.

        With `spaced`, decoding puts a space between all tokens, as Hugging Face's does by default.
        `scores` are SentencePiece's, by id: of merges whose results tie, the leftmost goes first.
        """
        self._spelling = Spelling(end_of_word, escaped)
        self._segmentation = check_choice("segmentation", segmentation, SEGMENTATIONS)
        self._spaced = check_bool("spaced", spaced)
        self._glued_marker = check_bool("glued_marker", glued_marker)
        self._pass_unknown = check_bool("pass_unknown", pass_unknown)
        self._scores = None if scores is None else np.array(scores, np.float64).reshape(-1)
        super().__init__(vocab, merges, **shared)
        vocab.needed([] if end_of_word is None or glued_marker else [end_of_word])

    @classmethod
    def from_merges(cls, merges: Iterable[Sequence[str]], **options: Any) -> Self:
        """A model with these merges, and their characters as its alphabet.

        >>> BPE.from_merges([("b", "c"), ("a", "b")]).tokenize("abc")
        ['a', 'bc', '_']
        """
        settings, pairs = BPEOptions(**options), as_pairs(merges)
        spelling = Spelling(settings.end_of_word)
        texts = [spelling.read(token)[0] for pair in pairs for token in pair]
        letters = sorted(set("".join(texts) + (settings.alphabet or "")))
        draft, _, _ = _first_tokens(settings, dict.fromkeys(letters, 0), 0)
        for left, right in pairs:
            if spelling.read(left)[1]:
                raise InputError(f"can't merge {left!r} and {right!r}: the first ends a word")
        draft.replay(pairs, spelling.join)
        return cls._from_draft(draft, pairs, settings)

    @taking_options_of(Tokenizer.encode)
    def tokenize(self, text: str, **options: Any) -> list[str]:
        """The tokens of a text. With subword-nmt's codes, an unseen character stands for itself."""
        if not self._pass_unknown:
            return super().tokenize(text, **options)
        tok = copy.copy(self)
        ids, spans, word_ids = tok.trace([text], threads=1, **options)
        tokens = tok.vocab.to_tokens(ids.values)
        for at in np.flatnonzero(ids.values == tok.vocab.unk_id).tolist():
            character = text[spans[at, 0] : spans[at, 1]]
            if len(character) == 1:  # and so not the unknown token itself, typed in the text
                is_last = at + 1 == len(tokens) or word_ids[at + 1] != word_ids[at]
                normal = tok.splitting.normalize(character)
                tokens[at] = self._spelling.write(normal, self._glued_marker and is_last)
        return tokens

    @property
    def keeps_whitespace(self) -> bool:  # type: ignore[override]
        return self.splitting.metaspace is not None

    @property
    def passes_unknown(self) -> bool:
        return self._pass_unknown

    @classmethod
    def learn(
        cls, counts: WordCounts, options: BPEOptions, threads: int, progress: Progress
    ) -> Self:
        marker = options.end_of_word
        counts = _without_marker(counts, marker) if marker else counts
        letters = {letter: sum(seen) for letter, seen in choose_alphabet(counts, options).items()}
        draft, ids, marker_id = _first_tokens(options, letters, int(counts.counts.sum()))
        spelling = Spelling(marker)
        join = operator.add if spelling.concatenates else spelling.join
        symbols = to_symbols(counts, ids, ids, marker_id)
        merges = draft.learn(symbols, counts.counts, join, threads, progress)
        return cls._from_draft(draft, merges, options)

    @classmethod
    def _from_draft(
        cls, draft: Draft, merges: Iterable[Sequence[str]], options: BPEOptions
    ) -> Self:
        return cls(
            draft.to_vocab(),
            merges,
            end_of_word=options.end_of_word,
            segmentation=options.segmentation,
            byte_fallback=options.byte_fallback,
            splitting=options.splitting(),
        )

    @property
    def join(self) -> Callable[[str, str], str]:
        return operator.add if self._spelling.concatenates else self._spelling.join

    def model_settings(self) -> dict[str, Any]:
        return {
            "end_of_word": self._spelling.marker,
            "glued_marker": self._glued_marker,
            "escaped": self._spelling.escaped,
            "spaced": self._spaced,
            "pass_unknown": self._pass_unknown,
            "segmentation": self._segmentation,
            **({} if self._scores is None else {"scores": self._scores.tolist()}),
            **super().model_settings(),
        }

    def renumbered(self, new_ids: np.ndarray, **shared: Any) -> Self:
        if self._scores is not None:
            kept = np.flatnonzero(new_ids[: len(self._scores)] >= 0)
            shared["scores"] = np.zeros(new_ids[kept].max(initial=-1) + 1)
            shared["scores"][new_ids[kept]] = self._scores[kept]
        return super().renumbered(new_ids, **shared)

    @derived
    def _priorities(self) -> np.ndarray:
        """By merge, a number that rises, and that those with one score share."""
        results, scores = self.merge_ids[2], np.full(self.num_ids, np.nan)
        given = np.array([] if self._scores is None else self._scores)[: self.num_ids]
        scores[: len(given)] = given
        return np.cumsum(np.diff(scores[results], prepend=np.nan) != 0)

    @derived
    def has_tied_words(self) -> bool:
        """Whether two tokens have one score, besides those that are only marks for spaces."""
        results = self.merge_ids[2]
        ties = np.flatnonzero((np.diff(self._priorities) == 0) & (np.diff(results) != 0))
        tied = self.vocab.to_tokens([*results[ties], *results[ties + 1]])
        return any(token.strip(MARK) for token in tied)

    @derived
    def _pieces(self) -> list[tuple[int, str, bool]]:
        """The id, text and word-ending of each token that words are cut into."""
        vocab = self.vocab
        apart = {
            *vocab.slots,
            *(
                token.id
                for token in self.added
                if token.special or token.between_spaces or not token.is_piece
            ),
        }
        apart.update(self.byte_ids)
        return [
            (id, *self._spelling.read(token))
            for id, token in enumerate(vocab.tokens)
            if token is not None and id not in apart
        ]

    @derived
    def _whole_words(self) -> dict[AddedToken, str]:
        """Added tokens that are one word each. The model looks them up, which is far faster than
        searching the text for them."""
        candidates = [
            token
            for token in self.added
            if token.between_spaces and token.normalized and not token.special
        ]
        split = {token: self.splitting.words(token.text) for token in candidates}
        return {token: words[0] for token, words in split.items() if len(words) == 1}

    def tokens_to_find(self) -> Iterable[AddedToken]:
        return [token for token in self.added if token not in self._whole_words]

    def build_model(self) -> Model:
        marker, pieces = self._spelling.marker, self._pieces
        glued = self._glued_marker and marker is not None
        letters = [piece for piece in pieces if len(piece[1]) == 1]
        alphabet = Alphabet(
            letters={text: id for id, text, ends in letters if not ends},
            last_letters={text: id for id, text, ends in letters if ends == glued},
            marker_id=None if glued or marker is None else self.vocab[marker],
            byte_ids=self.byte_ids,
            **self.unknown_policy,
        )
        whole = {word: token.id for token, word in self._whole_words.items()}
        if self.ignores_merges:
            whole = {text: id for id, text, ends in pieces if ends == (marker is not None)} | whole
        words = WordTable.of(list(whole), whole.values())
        if self._segmentation == "longest-match":
            return LongestMatch(pieces, alphabet, words)
        if self._scores is None:
            return MergeOrder(MergeRanks(*self.merge_ids), alphabet, words, self.ignores_merges)
        # The ways to make one token share the rank of the first.
        _, firsts, tokens = np.unique(self.merge_ids[2], return_index=True, return_inverse=True)
        ranks = MergeRanks(*self.merge_ids, firsts[tokens])
        model = MergeOrder(ranks, alphabet, words, self.ignores_merges)
        return model.with_ties(self._priorities, "" if self.has_tied_words else MARK)

    def build_decoder(self) -> Decoder:
        if "decoder" in self.state.carried:
            from subword.tokenizers.piece_decoder import piece_decoder

            return piece_decoder(self)
        if self._spaced:
            words = [None if token is None else f"{token} ".encode() for token in self.vocab.tokens]
            return Decoder(self.vocab, words, trim=True)
        vocab, space = self.vocab, "" if self._spelling.marker is None else " "
        # A special or unused token stands as a word, but [UNK] stands for a character inside one.
        texts = [None if token is None else token + space for token in vocab.tokens]
        for id, text, ends_word in self._pieces:
            texts[id] = text + " " * ends_word
        for token in self.added:
            texts[token.id] = token.text + (space if token.id != vocab.unk_id else "")
        pieces = [None if text is None else text.encode() for text in texts]
        for byte, id in enumerate(self.byte_ids):
            pieces[id] = bytes([byte])
        return Decoder(vocab, pieces, trim=bool(space))

    def entry_for(self, word: str) -> Entry:
        if self.splitting.metaspace:
            text = normal_word(self.splitting.for_whole_words(), word)
            token = self.splitting.normalize(text)
            # A spelling that takes in the mark before it is found only where a word starts.
            return Entry(text, token, {"normalized": True} if token[0] == MARK else as_found(text))
        text = normal_word(self.splitting, word)
        if needs_border(text):
            matching = _BETWEEN_SPACES if self.splitting.is_at_whitespace else WHOLE_WORD
            return Entry(text, self._spelling.write(text, True), matching)
        # Where words are marked, Hugging Face finds a normalised token only as a whole word.
        if self._spelling.marker is None or self._glued_marker:
            return Entry(text, self._spelling.write(text, True), as_found(text))
        return Entry(word.strip(), self._spelling.write(word.strip(), True), {"normalized": False})

    def word_typed_as(self, token: str) -> str:
        if self.splitting.metaspace:
            return token.replace(MARK, " ").strip() or token
        return self._spelling.read(token)[0]

    def symbol_ids(self) -> set[int]:
        short = {id for id, text, _ in self._pieces if len(text) <= 1}
        return {*self.byte_ids, *short.difference(self.merge_ids[2].tolist())}

    def pieces_of(self, token: str) -> list[int]:
        if byte_ids := self.byte_ids:
            return [byte_ids[byte] for byte in self._spelling.read(token)[0].encode()]
        return [] if self.vocab.unk_id is None else [self.vocab.unk_id]

    def steps(self, word: str, ids: list[int]) -> Iterator[Step]:
        if self._segmentation == "merge-order":
            yield from super().steps(word, ids)
            return
        tokens = tuple(self.vocab.to_tokens(ids))
        for place, id in enumerate(ids):
            action = "unknown" if id == self.vocab.unk_id else "match"
            yield Step(action, tokens[place], tokens[: place + 1])

    def symbols_of(self, words: WordCounts) -> Iterator[tuple[str, int]]:
        for letter, seen in count_characters(words).items():
            yield self._spelling.write(letter, False), sum(seen)
            if self._glued_marker:
                yield self._spelling.write(letter, True), 0

    def before_merges(self, words: WordCounts) -> Ragged:
        return self.replace(segmentation="merge-order").cut_words(words.utf8)

    def marked_pieces(self) -> MarkedPieces:
        return MarkedPieces(self._spelling, self._pieces, self.merges, self._glued_marker)


def _first_tokens(
    options: BPEOptions, letters: Mapping[str, int], words: int
) -> tuple[Draft, dict[str, int], int | None]:
    """The vocabulary before any merge, with the ids of its letters and of its marker."""
    spelling = Spelling(options.end_of_word)
    draft = Draft.new(options, BYTE_TOKENS if options.byte_fallback else ())
    ids = {
        letter: draft.add(spelling.write(letter, False), count) for letter, count in letters.items()
    }
    return draft, ids, None if spelling.marker is None else draft.add(spelling.marker, words)


def _without_marker(counts: WordCounts, marker: str) -> WordCounts:
    """Where every word ends in the marker, as in the textbook's counts, that is the marker."""
    words = (bytes(counts.utf8[row]).decode() for row in range(len(counts)))
    if not all(word.endswith(marker) and word != marker for word in words):
        return counts
    bare = {word.removesuffix(marker): count for word, count in counts.to_dict().items()}
    return WordCounts.from_mapping(bare, counts.splitting)
