"""How `count` and the trainers come by their word counts: from text, a cluster, or counts files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from subword._util.checks import check_texts
from subword._util.documents import inconsistencies
from subword.errors import InputError

from . import options
from .lines import named_file
from .targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.corpus.counting import WordCounts
    from subword.corpus.reader import Corpus
    from subword.text.splitting import Splitting


def _numbers(ctx: click.Context, param: click.Parameter, given: str | None) -> list[int] | None:
    if given is None:
        return None
    numbers = given.replace(",", " ").split()
    if not all(map(str.isdecimal, numbers)):
        raise click.BadParameter(f"{given!r} is not whole numbers, such as 1,5.")
    return list(map(int, numbers))


#: With `corpus`, the fields of `Counting`.
counting_options = options.stacked(
    options.flag(
        "--counts",
        "CORPUS holds word counts: from `subword count`, or a word and a number on each line.",
    ),
    options.reading_options,
    options.value(
        "--weights",
        "N,N...",
        "For each CORPUS argument, how many times it counts, such as 1,5.",
        callback=_numbers,
    ),
    options.number(
        "--max-words", "Hold at most N distinct words. Rare ones are then lost or undercounted."
    ),
    options.scheduler_option,
    options.threads_option,
    options.progress_option,
)
lowercase_option = options.flag("--lowercase", "Ignore case.", default=None)
normalization_option = options.choice(
    "--normalization", ["NFC", "NFKC"], "Give each character one Unicode form first."
)
strip_accents_option = options.flag(
    "--strip-accents", "WordPiece: remove accents first.", default=None
)
pattern_option = options.text(
    "--pattern",
    "TEXT",
    "Byte level: split by gpt2, cl100k, o200k, llama3, qwen2 or a regex.  [default: gpt2]",
)
buckets_option = options.number(
    "--buckets", "Hash the n-grams into N ids, as fastText does.  [default: an exact dictionary]"
)


def _parted(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    return " ".join(given).replace(",", " ").split() if given else None


special_tokens_option = options.text(
    "--special-tokens",
    "TOKENS",
    "The special tokens, parted by spaces or commas, in place of the usual ones.",
    multiple=True,
    callback=_parted,
)

_COUNTED_FOR = {
    "whitespace": "--for bpe",
    "bert": "--for wordpiece",
    "spaces": "--for unigram",
    "fasttext": "--for ngram --buckets N",
}


@dataclass(frozen=True)
class Counting:
    corpus: Sequence[str]
    counts: bool
    encoding: str
    field: str | None
    weights: list[int] | None
    max_words: int | None
    scheduler: str | None
    threads: int | None
    progress: bool

    @classmethod
    def take_from(cls, arguments: dict[str, Any]) -> "Counting":
        """Remove its fields from a command's arguments, which leaves the model's options."""
        return cls(**{name: arguments.pop(name) for name in cls.__dataclass_fields__})

    def __post_init__(self) -> None:
        if self.counts and (self.field or self.scheduler or self.max_words is not None):
            raise click.UsageError(
                "--field, --max-words and --scheduler are for text, not --counts."
            )
        if self.scheduler and self.max_words is not None:
            raise click.UsageError("--max-words reads in order, so it can't go with --scheduler.")

    def run(self, kind: Any, settings: dict[str, Any], output: str | None) -> "WordCounts":
        """The counts for a class of tokenizer, once `output` is known to be writable."""
        from subword.corpus.counting import count_weighted

        training = kind.training_options(**settings)
        splitting, borders = training.splitting(), training.special_tokens
        items = [self.corpus] if self.weights is None else [[name] for name in self.corpus]
        corpora = [
            open_corpus(names, encoding=self.encoding, field=self.field, as_plain_text=self.counts)
            for names in items
        ]
        check_targets([named_file(output)], corpora)
        if self.weights is None:
            return self._count(corpora[0], splitting, borders)
        return count_weighted(corpora, self.weights, lambda c: self._count(c, splitting, borders))

    def _count(
        self, corpus: "Corpus", splitting: "Splitting", borders: Sequence[str]
    ) -> "WordCounts":
        from subword.corpus.counting import WordCounts, count_words

        files = corpus.files()
        if self.counts:
            return WordCounts.merge(_read_counts(file, splitting, borders) for file in files)
        _refuse_counts(files[0])
        if self.scheduler:
            from subword.tools.cluster import count_on_cluster

            return count_on_cluster(
                corpus,
                splitting,
                special_tokens=borders,
                client=self.scheduler,
                progress=self.progress,
            )
        return count_words(
            corpus,
            splitting,
            special_tokens=borders,
            threads=self.threads,
            progress=self.progress,
            max_words=self.max_words,
        )


def check_options_apply(settings: dict[str, Any], kind: Any, name: str) -> None:
    """Refuse a flag that this kind of tokenizer has no use for."""
    for option in settings.keys() - kind.training_options.__dataclass_fields__:
        raise click.UsageError(f"--{option.replace('_', '-')} does not apply to {name}.")


def _read_counts(file: "Corpus", splitting: "Splitting", borders: Sequence[str]) -> "WordCounts":
    from subword.corpus.counting import WordCounts, count_mapping
    from subword.formats.tables import word_counts
    from subword.text.splitting import Splitting

    record = word_counts.parse(list(file.texts()), file.name)
    if record.splitting is None:
        return count_mapping(record.counts, splitting, special_tokens=borders)
    with inconsistencies(file.name):
        found = Splitting.from_record(record.splitting, record.version)
        said = record.special_tokens
        counted_borders = borders if said is None else check_texts("special_tokens", said)
    if found != splitting:
        raise InputError(
            f"{file.name} was counted with `{_flags_of(found)}`, which splits words differently; "
            f"train with those settings, or run `subword count {_flags_of(splitting)}` on the text"
        )
    for token in borders:
        if token not in counted_borders and _may_be_parted_in(
            record.counts, splitting.words(token)
        ):
            raise InputError(
                f"{file.name} was counted without the special token {token!r}, whose parts are "
                "among its words and would be learned; run `subword count` on the text with the "
                "same --special-tokens"
            )
    return WordCounts.from_mapping(record.counts, splitting)


def _may_be_parted_in(words: Collection[str], parts: list[str]) -> bool:
    """A token that stays within one word can still be cut out of it. The ends of one that doesn't
    may have joined their neighbours."""
    return (
        len(parts) > 1
        and all(part in words for part in parts[1:-1])
        and any(word.endswith(parts[0]) for word in words)
        and any(word.startswith(parts[-1]) for word in words)
    )


def _refuse_counts(file: "Corpus") -> None:
    from subword.formats.tables import word_counts

    source = file.sources[0]
    if source.is_seekable and source.layout == "text":
        with source.open() as stored:
            if word_counts.is_ours(stored.read(64).decode("utf-8-sig", "replace")):
                raise InputError(f"{file.name} holds word counts, not text; give --counts")


def _flags_of(splitting: "Splitting") -> str:
    """The flags of `subword count` that split in this way."""
    import shlex

    pattern = splitting.patterns[0].pattern if splitting.patterns else splitting.rule
    flags = [_COUNTED_FOR.get(splitting.rule, f"--for byte-bpe --pattern {shlex.quote(pattern)}")]
    for name in (step.name for step in splitting.normalizer):
        if name not in ("clean", "ideographs"):
            flags.append("--" + "normalization " * name.isupper() + name.replace("_", "-"))
    return " ".join(flags)
