"""The ways to train a tokenizer, which all lead to word counts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

from subword._files import StrPath
from subword._progress import Progress
from subword._threads import thread_count
from subword.corpus.counting import WordCounts, count_mapping, count_words
from subword.corpus.reader import Corpus, as_corpus
from subword.errors import InputError, SettingError
from subword.splitting import Splitting
from subword.tokenizers.options import Options


class Trainable(ABC):
    _options: ClassVar[type[Options]]

    @classmethod
    def train(
        cls,
        corpus: StrPath | Iterable[StrPath] | Corpus,
        *,
        encoding: str = "utf-8",
        field: str | None = None,
        threads: int | None = None,
        progress: Progress = False,
        max_words: int | None = None,
        **options: Any,
    ) -> Self:
        """Learn from files, folders, globs or URLs. The class's docstring lists `options`.

        `field` names the text in JSON Lines or Parquet. `max_words` caps the distinct words that
        are held while counting.
        """
        counts = count_words(
            as_corpus(corpus, encoding=encoding, field=field),
            cls._splitting_for(**options),
            threads=threads,
            progress=progress,
            max_words=max_words,
        )
        return cls._train_on_counts(counts, progress=progress, **options)

    @classmethod
    def train_from_iterator(cls, texts: Iterable[str], **options: Any) -> Self:
        """Learn from any iterable of str, which is read once. The options are those of `train`."""
        return cls.train(Corpus.from_texts(texts), **options)

    @classmethod
    def train_from_counts(
        cls,
        counts: Mapping[str, int] | WordCounts,
        *,
        threads: int | None = None,
        progress: Progress = False,
        **options: Any,
    ) -> Self:
        """Learn from `{word: count}`. The keys are normalised and split like any other text."""
        thread_count(threads)
        if not isinstance(counts, WordCounts):
            counts = count_mapping(counts, cls._splitting_for(**options))
        return cls._train_on_counts(counts, progress=progress, **options)

    @classmethod
    def _splitting_for(cls, **options: Any) -> Splitting:
        return cls._options(**options).splitting()

    @classmethod
    def _train_on_counts(
        cls, counts: WordCounts, *, progress: Progress = False, **options: Any
    ) -> Self:
        settings = cls._options(**options)
        wanted, found = settings.splitting().to_record(), counts.splitting.to_record()
        for name in wanted:
            if wanted[name] != found[name]:
                raise SettingError(
                    f"the words were counted with {name}={found[name]!r}, but this "
                    f"{cls.__name__} needs {name}={wanted[name]!r}; count them again to match"
                )
        if not len(counts):
            raise InputError("the corpus has no words: it is empty or blank; give it some text")
        return cls._learn(counts, settings, progress)

    @classmethod
    @abstractmethod
    def _learn(cls, counts: WordCounts, options: Any, progress: Progress) -> Self: ...
