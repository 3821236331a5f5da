"""`adapt`: give a vocabulary the entries that a corpus needs most, in slots or by more merges."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np

from subword._util.checks import check_bool, check_int
from subword._util.files import StrPath
from subword._util.progress import Progress, stage
from subword.corpus.counting import WordCounts, count_words
from subword.corpus.held_out import split_corpus
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.errors import SettingError, warn
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.loading import load
from subword.tokenizers.slots import free_slots, with_words
from subword.tools.adaptation.search import PieceTable, choose_pieces

#: A missing character comes before any piece if one word in so many needs it, or for as long as
#: more than this share of the words is [UNK]. Rarer ones get the slots that are left over.
_CHARACTER_RARITY, _UNKNOWN_SHARE = 20_000, 0.005
#: The search holds only the commonest words, up to this many characters.
_MAX_CHARACTERS = 3_000_000
_MAX_WORDS = 4_000_000
_MERGES = 1000


@dataclass(frozen=True)
class Fit:
    """How a tokenizer cuts the held-out text."""

    words: int
    tokens: int
    tokens_per_word: float
    #: The share of the words that become [UNK].
    unk_rate: float


@dataclass(frozen=True)
class Choice:
    token: str
    id: int
    #: "character": it was missing. "word": the corpus has it as a word. Otherwise "piece".
    kind: str
    #: For a character, the words that need it; otherwise the tokens that it saves. Both are
    #: counted in the text that was not held out.
    gain: int


@dataclass(frozen=True)
class Adaptation:
    tokenizer: Tokenizer
    chosen: tuple[Choice, ...]
    before: Fit
    after: Fit
    #: With the same slots given to the commonest words that are not yet one token.
    baseline: Fit


def adapt(
    model: Tokenizer | StrPath,
    corpus: CorpusLike,
    *,
    words: int | None = None,
    grow: bool = False,
    revision: str | None = None,
    encoding: str = "utf-8",
    field: str | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Adaptation:
    """Choose up to `words` entries for a model: by default one for each free slot, or 1,000 merges.

    For WordPiece, first come the missing characters that turn words into [UNK], and then the words
    and pieces that save the most tokens. A BPE is extended. A tenth of the corpus is held out to
    measure on. `model` stays as it is; `save_model` writes the new tokenizer with weights that
    fit. `revision` is as in `load`.
    """
    if isinstance(model, Tokenizer) and revision is not None:
        raise SettingError("revision= is for a model's name on the hub; give it to `load` instead")
    tok = model if isinstance(model, Tokenizer) else load(model, revision=revision)
    text, grow = as_corpus(corpus, encoding=encoding, field=field), check_bool("grow", grow)
    if tok.lineage().merges:
        room = _MERGES if words is None else check_int("words", words, minimum=1)
        with text.rereadable() as text:
            seen, held = _count(tok, text, threads, progress)
            texts = Corpus.from_texts(split_corpus(text, []))
            adapted = tok.extend(texts, merges=room, threads=threads, progress=progress)
        chosen, plain = _appended(tok, adapted, seen), _with_commonest(tok, seen, room)
    else:
        tok.longest_match()
        room = _room(tok, words, grow)
        seen, held = _count(tok, text, threads, progress)
        common, counts = _commonest(tok, seen)
        characters, pieces = _choose(tok, common, counts, room, progress)
        adapted, ids = with_words(tok, [*characters, *pieces], grow=grow)
        whole = set(common)
        chosen = [Choice(token, ids[token], "character", n) for token, n in characters.items()]
        chosen += [
            Choice(token, ids[token], "word" if token in whole else "piece", gain)
            for token, gain in pieces.items()
        ]
        missing = [word for word in common if word not in tok.vocab]
        plain, _ = with_words(tok, missing[:room], grow=grow)
    held_words = int(count_words(Corpus.from_texts(held), tok.splitting).counts.sum())
    before, after, baseline = (_fit(t, held, held_words, threads) for t in (tok, adapted, plain))
    return Adaptation(adapted.replace(), tuple(chosen), before, after, baseline)


def _count(
    tok: Tokenizer, corpus: Corpus, threads: int | None, progress: Progress
) -> tuple[WordCounts, list[str]]:
    """The words to learn from, and the passages to measure on."""
    held: list[str] = []
    texts = Corpus.from_texts(split_corpus(corpus, held))
    seen = count_words(
        texts, tok.splitting, threads=threads, progress=progress, max_words=_MAX_WORDS
    ).unless_blank()
    if not any(map(tok.splitting.words, held)):
        warn("the corpus is too short to hold any out, so the figures are for the text itself")
        held = [f"{word} " * count for word, count in seen.to_dict().items()]
    return seen, held


def _appended(tok: Tokenizer, extended: Tokenizer, seen: WordCounts) -> list[Choice]:
    """A merge saves a token wherever it is made."""
    cut, vocab = extended.cut_words(seen.utf8), extended.vocab
    whole = set(cut.values[cut.offsets[:-1][np.diff(cut.offsets) == 1]].tolist())
    merged = {result for _, _, result in extended.lineage().merges}
    kinds = dict.fromkeys(merged, "piece") | dict.fromkeys(merged & whole, "word")
    return [
        Choice(vocab.to_tokens(id), id, kinds.get(id, "character"), int(vocab.counts[id]))
        for id in range(tok.num_ids, extended.num_ids)
    ]


def _with_commonest(tok: Tokenizer, seen: WordCounts, room: int) -> Tokenizer:
    """A byte-level word may take two ids, of which only one counts against the `room`."""
    gains = seen.counts * (np.diff(tok.cut_words(seen.utf8).offsets) > 1)
    rows, listed = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)], seen.words
    words = dict.fromkeys(filter(str.isalpha, (listed[row].strip() for row in rows.tolist())))
    return with_words(tok, list(words)[:room], grow=True)[0]


def _room(tok: Tokenizer, words: int | None, grow: bool) -> int:
    free = len(free_slots(tok))
    wanted = free if words is None else check_int("words", words, minimum=1)
    if not wanted:
        raise SettingError(
            "the model has no free [unusedN] slot; append N entries with words=N and grow=True "
            "(--words N --grow)"
        )
    if wanted > free and not grow:
        raise SettingError(
            f"{wanted:,} entries need slots, but only {free} are free; ask for fewer, or append "
            "the rest with grow=True (--grow)"
        )
    return wanted


def _commonest(tok: Tokenizer, seen: WordCounts) -> tuple[list[str], np.ndarray]:
    """By falling count, without the words that no entry could help."""
    order = np.argsort(-seen.counts, kind="stable")
    listed = seen.words
    words = [listed[row] for row in order.tolist()]
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    found_whole = {tok.splitting.normalize(token.text).strip() for token in tok.added}
    kept = lengths <= tok.longest_match().max_word_length
    kept &= [word not in found_whole for word in words]
    kept &= np.cumsum(lengths * kept) <= _MAX_CHARACTERS
    return list(compress(words, kept.tolist())), seen.counts[order][kept]


def _choose(
    tok: Tokenizer, words: list[str], counts: np.ndarray, room: int, progress: Progress
) -> tuple[dict[str, int], dict[str, int]]:
    """The characters and the longer entries, each with its gain."""
    with stage(progress, "Choosing entries", room) as report:
        table = PieceTable(tok.longest_match(), words, counts)
        missing = table.missing_characters()
        characters, urgent = _rank_characters(missing, counts)
        first = [character for character, _ in characters[: min(urgent, room)]]
        pieces = {}
        if len(first) < room:
            if missing:
                taken = set(first)
                known = [row not in missing or missing[row] <= taken for row in range(len(words))]
                spelling = with_words(tok, first, grow=True)[0]
                table = PieceTable(
                    spelling.longest_match(), list(compress(words, known)), counts[known]
                )
            pieces = choose_pieces(table, room - len(first), lambda done: report(len(first) + done))
    return dict(characters[: room - len(pieces)]), pieces


def _rank_characters(
    missing: dict[int, set[str]], counts: np.ndarray
) -> tuple[list[tuple[str, int]], int]:
    """The characters by how many words need them, and how many come before any piece."""
    needs: Counter[str] = Counter()
    for word, characters in missing.items():
        needs.update(dict.fromkeys(characters, int(counts[word])))
    ranked = sorted(needs.items(), key=lambda item: (-item[1], item[0]))
    ranks = {character: rank for rank, (character, _) in enumerate(ranked)}
    mended = np.zeros(len(ranked), np.int64)
    for word, characters in missing.items():
        mended[max(ranks[character] for character in characters)] += counts[word]
    total, unknown = int(counts.sum()), mended[::-1].cumsum()[::-1]
    common = sum(need * _CHARACTER_RARITY >= total for _, need in ranked)
    return ranked, max(common, int((unknown > total * _UNKNOWN_SHARE).sum()))


def _fit(tok: Tokenizer, texts: list[str], words: int, threads: int | None) -> Fit:
    ids = tok.encode_batch(texts, threads=threads).values
    unknown = int((ids == tok.vocab.unk_id).sum())
    return Fit(words, len(ids), len(ids) / words, unknown / words)
