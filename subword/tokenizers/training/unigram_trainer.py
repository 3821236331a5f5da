"""Learns a Unigram's pieces: BPE proposes too many, and those that save the fewest tokens go.

Seeding with BPE, and counting on best paths alone, follow MinGram (arXiv:2606.27019).
"""

import operator
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from subword._kernels.tables.trie import Trie
from subword._kernels.unigram import lattice as kernel
from subword._util.checks import check_bool, check_int
from subword._util.progress import Progress, stage
from subword.corpus.counting import WordCounts
from subword.errors import SettingError, warn
from subword.text.metaspace import MARK, escape
from subword.text.normalizing import steps_for
from subword.text.splitting import Splitting
from subword.tokenizers.spelling import BYTE_TOKENS
from subword.tokenizers.training.draft import CODE_POINTS, Draft, choose_alphabet, to_symbols
from subword.tokenizers.training.merge_trainer import learn_merges
from subword.tokenizers.training.options import CharacterMergeOptions, Options
from subword.vocab import Vocab

DEFAULT_SIZE = 8000
#: Counted words show none of these, or may not, and a text is not the same without them.
WHITESPACE = MARK + "\t\n\r"
#: BPE proposes this many pieces for each that is wanted. More give no fewer tokens.
SEEDS_PER_PIECE = 1.5
#: A score is a whole number of these steps, so that even float32 adds scores without rounding.
STEPS_PER_NAT = 128
#: What a piece costs besides its improbability, in nats, while the pieces are being chosen.
TOKEN_COST = 100
#: Two pieces that can stand in for each other both seem worthless. This spares the one in use.
WORTH_OF_A_USE = 0.3
_JAPANESE = ("HIRAGANA", "KATAKANA", "IDEOGRAPHIC")


@dataclass(frozen=True, kw_only=True)
class UnigramOptions(Options):
    vocab_size: int | None = None
    max_token_length: int = 16
    min_frequency: int = 2
    special_tokens: Sequence[str] = ("<unk>", "<s>", "</s>", "<pad>")
    unused: int = 0
    alphabet: str | None = None
    max_alphabet: int | None = None
    byte_fallback: bool = False
    lowercase: bool = False
    normalization: str | None = None

    def __post_init__(self) -> None:
        self.for_seeds()
        check_int("max_token_length", self.max_token_length, minimum=1, maximum=kernel.MAX_LENGTH)
        check_bool("byte_fallback", self.byte_fallback)

    def for_seeds(self) -> CharacterMergeOptions:
        """The options that it shares with BPE, checked."""
        shared = vars(self).keys() & CharacterMergeOptions.__dataclass_fields__
        return CharacterMergeOptions(**{name: getattr(self, name) for name in shared})

    def splitting(self) -> Splitting:
        return Splitting("spaces", steps_for(self.normalization, lowercase=self.lowercase))

    def final_splitting(self) -> Splitting:
        return self.splitting().marking_spaces()


def learn_pieces(
    counts: WordCounts, options: UnigramOptions, threads: int, progress: Progress
) -> tuple[Vocab, np.ndarray]:
    """The vocabulary, and the scores of the pieces that end it: characters, and then the rest."""
    counts, shared = _escaped(counts), options.for_seeds()
    draft = Draft.new(shared, BYTE_TOKENS * options.byte_fallback)
    reserved = set(draft.tokens)
    alphabet = {*choose_alphabet(counts, shared), *escape(options.alphabet or ""), *WHITESPACE}
    # SentencePiece takes no piece with NUL in it, so where a byte can stand for it, one does.
    letters = sorted(alphabet - {"\0"} if options.byte_fallback else alphabet)
    wanted = _pieces_wanted(options.vocab_size, len(reserved) + len(letters))
    runs = _runs_of_one_script(counts, letters)
    ids = {letter: id for id, letter in enumerate(letters)}
    symbols, pieces = to_symbols(runs, ids, ids), list(letters)
    learn_merges(
        symbols,
        runs.counts,
        pieces,
        join=operator.add,
        is_reserved=lambda piece: len(piece) > options.max_token_length or piece in reserved,
        max_merges=None,
        max_tokens=min(len(letters) + int(wanted * SEEDS_PER_PIECE), kernel.MAX_PIECES),
        min_frequency=options.min_frequency,
        tie_break="lowest-id",
        threads=threads,
        progress=progress,
    )
    codes = np.array(list(map(ord, letters)), np.int32)[symbols.values]
    trie = Trie(pieces, list(range(len(pieces))), [])
    lattice = kernel.Lattice(trie, codes, symbols.offsets, runs.counts)
    kept, uses = _choose(lattice, len(letters), len(pieces), wanted, progress)
    # In the seeds' order, the earliest pieces are a good smaller vocabulary. The likeliest are not.
    order = [*range(len(letters)), *kept.tolist()]
    for id in order:
        draft.add(pieces[id], uses[id])
    if options.vocab_size is not None and len(kept) < wanted:
        cure = "more text" + (" or a lower min_frequency" if options.min_frequency > 1 else "")
        warn(
            f"the pairs ran out, so the vocabulary has {len(draft.tokens)} tokens; a larger one "
            f"needs {cure}"
        )
    return draft.to_vocab(), _costs(uses[order]) / -STEPS_PER_NAT


def _escaped(counts: WordCounts) -> WordCounts:
    text = counts.utf8.values.tobytes().decode()
    if escape(text) == text:
        return counts
    words = dict(zip(map(escape, counts.words), counts.counts.tolist(), strict=True))
    return WordCounts.from_mapping(words, counts.splitting)


def _pieces_wanted(vocab_size: int | None, fixed: int) -> int:
    """How many pieces of several characters. By default, a huge alphabet can't crowd them out."""
    if vocab_size is None:
        return max(DEFAULT_SIZE - fixed, DEFAULT_SIZE // 4)
    if vocab_size < fixed:
        raise SettingError(
            f"vocab_size {vocab_size} is too small: the alphabet with the special and unused "
            f"tokens needs at least {fixed}"
        )
    return vocab_size - fixed


def _runs_of_one_script(counts: WordCounts, letters: Iterable[str]) -> WordCounts:
    """What pieces may lie within. The first run of a word has the mark of the space before it."""
    scripts, numbers = np.full(CODE_POINTS, kernel.LEFT_OUT, np.int32), {"": kernel.ANY_SCRIPT}
    for letter in letters:
        scripts[ord(letter)] = numbers.setdefault(script_of(letter), len(numbers))
    words = counts.utf8
    runs = kernel.split_by_script(
        words.values, words.offsets, counts.counts, scripts, MARK.encode()
    )
    return WordCounts.from_table(runs, counts.splitting)


def script_of(character: str) -> str:
    """As in SentencePiece, kana go with Han, digits with punctuation, and marks with anything.

    >>> list(map(script_of, "éяの漢7!\\u0301"))
    ['LATIN', 'CYRILLIC', 'CJK', 'CJK', 'common', 'common', '']
    """
    kind = unicodedata.category(character)[0]
    if kind == "M" or character in "\N{ZWNJ}\N{ZWJ}":
        return ""
    if kind != "L":
        return "blank" if character.isspace() else "common"
    # Python has no table of scripts, but a letter's name begins with its own.
    name = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "unnamed")
    script = name.replace("-", " ").split()[0]
    return "CJK" if script in _JAPANESE else script


def _choose(
    lattice: kernel.Lattice, letters: int, candidates: int, wanted: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the pieces to keep beside the letters, and by id, the uses of all that remain.

    Each round cuts the corpus by the last one's counts, and drops about half of the surplus.
    """
    kept, uses = np.arange(letters, candidates), np.zeros(candidates)
    surplus, token = max(len(kept) - wanted, 0), TOKEN_COST * STEPS_PER_NAT
    with stage(progress, "Choosing pieces", surplus) as report:
        uses = lattice.tally(_costs(uses) + token, False)[0]
        while len(kept) > wanted:
            uses, losses = lattice.tally(_costs(uses) + token, True)
            worth = (losses + WORTH_OF_A_USE * token * uses)[kept]
            size = max(wanted, (len(kept) + wanted) // 2 - wanted // 50)
            kept = np.sort(kept[np.argsort(-worth, kind="stable")[:size]])
            lattice.keep(np.isin(np.arange(candidates), kept) | (np.arange(candidates) < letters))
            report(surplus - (size - wanted))
        return kept, lattice.tally(_costs(uses) + token, False)[0]


def _costs(uses: np.ndarray) -> np.ndarray:
    """Minus the log of each share, in steps. Half a use more keeps an unused piece possible."""
    smoothed = uses + 0.5
    return np.round(np.log(smoothed.sum() / smoothed) * STEPS_PER_NAT).astype(np.int32)
