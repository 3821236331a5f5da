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
            special_tokens=cls._special_tokens_for(**options),
        )
        return cls._train_on_counts(counts, progress=progress, **options)

    @classmethod
    def train_from_iterator(cls, texts: Iterable[str], **options: Any) -> Self:
        """Learn from texts, or batches of them, which are read once. The options are `train`'s."""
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
            specials = cls._special_tokens_for(**options)
            counts = count_mapping(counts, cls._splitting_for(**options), special_tokens=specials)
        return cls._train_on_counts(counts, progress=progress, **options)

    @classmethod
    def _splitting_for(cls, **options: Any) -> Splitting:
        return cls._options(**options).splitting()

    @classmethod
    def _special_tokens_for(cls, **options: Any) -> tuple[str, ...]:
        return tuple(cls._options(**options).special_tokens)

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
        counts = counts.without(settings.special_tokens)
        if not len(counts):
            raise InputError("the corpus has no words: it is empty or blank; give it some text")
        return cls._learn(counts, settings, progress)

    @classmethod
    @abstractmethod
    def _learn(cls, counts: WordCounts, options: Any, progress: Progress) -> Self: ...
