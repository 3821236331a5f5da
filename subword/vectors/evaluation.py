"""Scores on word similarity and analogy sets. Every score is out of 100."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from subword._util.checks import check_bool, check_choice, check_int
from subword._util.files import StrPath
from subword.corpus.reader import Corpus
from subword.errors import InputError, SettingError, without_secrets
from subword.formats.tables.analogies import Question, holds_analogies, parse_analogies
from subword.formats.tables.word_pairs import WordPairs, parse_pairs
from subword.vectors.table import blocks, unit
from subword.vectors.vectors import Vectors

#: Analogies are customarily answered among this many of the commonest words.
ANALOGY_WORDS = 30_000
# Scores held at once while analogies are answered.
_BLOCK_SCORES = 1 << 23


@dataclass(frozen=True)
class SimilarityScore:
    """Spearman's correlation between cosines and people's scores, over every pair of a set."""

    spearman: float
    pairs: int
    #: The distinct words of the set, and how many of them training never saw.
    words: int
    unseen_words: int
    #: Pairs with an unseen word, and those among all pairs whose cosine is 0 for want of a vector.
    unseen_pairs: int
    zero_pairs: int
    lowercased: bool


@dataclass(frozen=True)
class AnalogyScore:
    """The share of right answers, among the questions whose four words are all candidates.

    Sections whose names begin with "gram" are syntactic. A share of no questions is None.
    """

    accuracy: float | None
    semantic: float | None
    syntactic: float | None
    questions: int
    correct: int
    #: Questions with a word that is unseen, or too rare to be a candidate.
    skipped: int
    words: int
    unseen_words: int
    #: By section: the questions answered rightly, and those asked.
    sections: dict[str, tuple[int, int]]
    lowercased: bool


def evaluate(
    vectors: Vectors,
    path: StrPath,
    *,
    lowercase: bool | None = None,
    unseen: str = "subwords",
    columns: Sequence[int] | None = None,
    among: int = ANALOGY_WORDS,
    encoding: str = "utf-8",
) -> SimilarityScore | AnalogyScore:
    """`evaluate_similarity` or `evaluate_analogies`, whichever suits the file."""
    text = _read(path, encoding)
    if columns is None and holds_analogies(text):
        return _score_analogies(vectors, parse_analogies(text, _name(path)), lowercase, among)
    return _score_pairs(vectors, _pairs(text, path, columns), lowercase, unseen)


def evaluate_similarity(
    vectors: Vectors,
    path: StrPath,
    *,
    lowercase: bool | None = None,
    unseen: str = "subwords",
    columns: Sequence[int] | None = None,
    encoding: str = "utf-8",
) -> SimilarityScore:
    """Score a table of word pairs. No pair is dropped.

    An unseen word is built from its subwords, or with `unseen="zero"` has a zero vector. The set's
    words are put in lower case if the model's are, unless `lowercase` says otherwise. `columns`
    names those of the two words and the score, counted from 1.
    """
    return _score_pairs(vectors, _pairs(_read(path, encoding), path, columns), lowercase, unseen)


def evaluate_analogies(
    vectors: Vectors,
    path: StrPath,
    *,
    lowercase: bool | None = None,
    among: int = ANALOGY_WORDS,
    encoding: str = "utf-8",
) -> AnalogyScore:
    """Score lines of four words, "a is to b as c is to d", among the commonest `among` words."""
    sections = parse_analogies(_read(path, encoding), _name(path))
    return _score_analogies(vectors, sections, lowercase, among)


def spearman(first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray) -> float:
    """The correlation of ranks, where ties share their mean rank; 0 if either side is constant.

    >>> round(spearman([1, 2, 3], [10, 30, 30]), 3)
    0.866
    """
    centred = []
    for values in (first, second):
        _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
        ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
        centred.append(ranks - ranks.mean())
    spread = np.linalg.norm(centred[0]) * np.linalg.norm(centred[1])
    return float(np.clip(centred[0] @ centred[1] / spread, -1, 1)) if spread else 0.0


def _score_pairs(
    vectors: Vectors, pairs: WordPairs, lowercase: bool | None, unseen: str
) -> SimilarityScore:
    check_choice("unseen", unseen, ("subwords", "zero"))
    spell, lowercased = _spelling(vectors, lowercase)
    words = list(map(spell, pairs.first + pairs.second))
    known = np.array([word in vectors for word in words])
    directions = unit(vectors[words])
    if unseen == "zero":
        directions[~known] = 0
    first, second = np.split(directions, 2)
    return SimilarityScore(
        spearman=100 * spearman(np.einsum("nd,nd->n", first, second), pairs.scores),
        pairs=len(first),
        words=len(set(words)),
        unseen_words=sum(word not in vectors for word in set(words)),
        unseen_pairs=int((~known.reshape(2, -1).all(axis=0)).sum()),
        zero_pairs=int((~(first.any(axis=1) & second.any(axis=1))).sum()),
        lowercased=lowercased,
    )


def _score_analogies(
    vectors: Vectors, sections: dict[str, list[Question]], lowercase: bool | None, among: int
) -> AnalogyScore:
    spell, lowercased = _spelling(vectors, lowercase)
    candidates = vectors.commonest_unit_vectors(among)
    written = {word for questions in sections.values() for words in questions for word in words}
    ids = {word: vectors.parts.subwords.word_id(spell(word)) for word in written}
    usable = {word: id for word, id in ids.items() if id is not None and id < len(candidates)}
    tally = {}
    for name, questions in sections.items():
        asked = [[usable[w] for w in words] for words in questions if usable.keys() >= set(words)]
        tally[name] = (_count_correct(candidates, np.array(asked, np.int64)), len(asked))

    def share(names: list[str]) -> float | None:
        asked = sum(tally[name][1] for name in names)
        return 100 * sum(tally[name][0] for name in names) / asked if asked else None

    total = sum(map(len, sections.values()))
    return AnalogyScore(
        accuracy=share(list(tally)),
        semantic=share([name for name in tally if not name.startswith("gram")]),
        syntactic=share([name for name in tally if name.startswith("gram")]),
        questions=total,
        correct=sum(correct for correct, _ in tally.values()),
        skipped=total - sum(asked for _, asked in tally.values()),
        words=len(set(map(spell, written))),
        unseen_words=len({spell(word) for word, id in ids.items() if id is None}),
        sections=tally,
        lowercased=lowercased,
    )


def _count_correct(candidates: np.ndarray, questions: np.ndarray) -> int:
    correct = 0
    for block in blocks(len(questions), max(1, _BLOCK_SCORES // max(1, len(candidates)))):
        a, b, c, answers = questions[block].T
        scores = (candidates[b] - candidates[a] + candidates[c]) @ candidates.T
        np.put_along_axis(scores, questions[block, :3], -np.inf, axis=1)
        correct += int((scores.argmax(axis=1) == answers).sum())
    return correct


def _spelling(vectors: Vectors, lowercase: bool | None) -> tuple[Callable[[str], str], bool]:
    """How to spell a set's words for this model, and whether that is in lower case."""
    if lowercase is not None:
        return (str.lower if check_bool("lowercase", lowercase) else str), lowercase
    commonest = vectors.parts.subwords.words_in(slice(ANALOGY_WORDS))
    # Not quite none, since lower-case corpora have placeholders such as PTB's "N".
    if 100 * sum(word != word.lower() for word in commonest) > len(commonest):
        return str, False
    return (lambda word: word if word in vectors.vocab else word.lower()), True


def _pairs(text: str, path: StrPath, columns: Sequence[int] | None) -> WordPairs:
    if columns is not None:
        columns = [check_int("a column", column, minimum=1) for column in columns]
        if len(columns) != 3 or len(set(columns)) != 3:
            raise SettingError("columns must be three different numbers: two words and the score")
    return parse_pairs(text, _name(path), columns)


def _read(path: StrPath, encoding: str) -> str:
    """As a corpus is read, so that a set may be compressed, or come from a pipe."""
    if os.path.isdir(path):
        raise InputError(f"{_name(path)} is a folder; name the files of the sets in it")
    lines = Corpus(path, encoding=encoding, as_plain_text=True).texts()
    return "\n".join(lines).replace("\r", "\n")


def _name(path: StrPath) -> str:
    return without_secrets(os.fspath(path))
