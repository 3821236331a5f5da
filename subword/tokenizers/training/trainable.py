"""The ways to train a tokenizer, which all lead to word counts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import update_wrapper
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self

from subword._util.progress import Progress
from subword._util.signatures import taking_options_of
from subword._util.threads import thread_count
from subword.corpus.counting import (
    WordCounts,
    check_weights,
    count_mapping,
    count_weighted,
    count_words,
)
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.errors import SettingError
from subword.tokenizers.training.options import Options

if TYPE_CHECKING:
    from builtins import classmethod as training_method
else:

    class training_method(classmethod):
        """A class method whose signature shows the training options of the class that it is on."""

        def __get__(self, instance, owner):
            bound = super().__get__(instance, owner)
            if not hasattr(owner, "training_options"):
                return bound
            method = update_wrapper(lambda *args, **options: bound(*args, **options), bound)
            passes_on = [owner.train] if bound.__name__ == "train_from_iterator" else []
            return taking_options_of(*passes_on, owner.training_options)(method)


class Trainable(ABC):
    training_options: ClassVar[type[Options]]

    @training_method
    def train(
        cls,
        corpus: CorpusLike,
        *,
        encoding: str = "utf-8",
        field: str | None = None,
        threads: int | None = None,
        progress: Progress = False,
        max_words: int | None = None,
        weights: Sequence[int] | None = None,
        **options: Any,
    ) -> Self:
        """Learn from files, folders, globs or URLs. The class's docstring explains its options.

        `field` names the text in JSON Lines, CSV or Parquet. `max_words` caps the distinct words
        that are held while counting. `weights` has a whole number for each item of the corpus,
        which then counts as that many copies of itself.
        """
        settings = cls.training_options(**options)

        def count(item: CorpusLike) -> WordCounts:
            return count_words(
                as_corpus(item, encoding=encoding, field=field),
                settings.splitting(),
                threads=threads,
                progress=progress,
                max_words=max_words,
                special_tokens=settings.special_tokens,
            )

        counts = count_weighted(corpus, weights, count)
        return cls.train_from_counts(counts, threads=threads, progress=progress, **options)

    @training_method
    def train_from_iterator(cls, texts: Iterable[str], **options: Any) -> Self:
        """Learn from texts, or batches of them, which are read once."""
        corpus: Any = Corpus.from_texts(texts)
        if options.get("weights") is not None:
            items = list(texts)
            # Counting has a cost for each corpus, so neighbours of one weight share one.
            weighted = zip(check_weights(options["weights"], len(items)), items, strict=True)
            runs = [(n, [item for _, item in run]) for n, run in groupby(weighted, itemgetter(0))]
            corpus = [Corpus.from_texts(run) for _, run in runs]
            options["weights"] = [weight for weight, _ in runs]
        return cls.train(corpus, **options)

    @training_method
    def train_from_counts(
        cls,
        counts: Mapping[str, int] | WordCounts,
        *,
        threads: int | None = None,
        progress: Progress = False,
        **options: Any,
    ) -> Self:
        """Learn from `{word: count}`. The keys are normalised and split like any other text."""
        threads = thread_count(threads)
        settings = cls.training_options(**options)
        splitting, specials = settings.splitting(), settings.special_tokens
        if not isinstance(counts, WordCounts):
            counts = count_mapping(counts, splitting, special_tokens=specials)
        wanted, found = splitting.to_record(), counts.splitting.to_record()
        for name in wanted:
            if wanted[name] != found[name]:
                raise SettingError(
                    f"the words were counted with {name}={found[name]!r}, but this "
                    f"{cls.__name__} needs {name}={wanted[name]!r}; count them again to match"
                )
        return cls.learn(counts.without(specials).unless_blank(), settings, threads, progress)

    @classmethod
    @abstractmethod
    def learn(cls, counts: WordCounts, options: Any, threads: int, progress: Progress) -> Self:
        """Train on words that `options.splitting()` has made. There is at least one."""
