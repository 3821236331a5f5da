"""`subword demo`: the whole pipeline, in a few seconds."""

import os
import string
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import subword
from subword._util.files import atomic_folder
from subword.errors import FileError, InputError, SubwordWarning

from ..shared import options
from ..shared.demo_classifier import show_classifier
from ..shared.output import coloured_tokens, command_line, printable, say
from ..shared.targets import check_targets, open_corpus

if TYPE_CHECKING:
    from subword.corpus.reader import Corpus

#: Enough for all of the Penn Treebank.
_MAX_BYTES = 6_000_000
#: A long text is passed over less often than it would be by default, to keep to a few seconds.
_WORDS_TO_TRAIN_ON = 5_000_000
#: N-grams come from the commonest words, up to this many letters; Korean would have millions.
_NGRAM_LETTERS = 100_000
_SHOWN_TOKENS = 12
_FILES = ("bpe.json", "wordpiece.json", "ngram.json", "words.vectors")


@click.command()
@click.argument("corpus", nargs=-1)
@options.output_option("Keep the models in this folder.", metavar="DIR")
@options.reading_options
@options.threads_option
@options.progress_option
def demo(
    corpus: tuple[str, ...], output: str | None, encoding: str, field: str | None, **running: Any
) -> None:
    """Train three tokenizers, add a word, draw skip-gram batches, train vectors and a classifier.

    With no CORPUS it uses English text that comes with this package and with Python. Of a large
    CORPUS it uses the first 6 MB. Nothing is written unless -o is given.

    \b
    Examples:
      subword demo
      subword demo corpus.txt -o models
    """
    from subword.corpus.counting import count_words
    from subword.data import sample_corpus
    from subword.text.splitting import Splitting

    with tempfile.TemporaryDirectory(prefix="subword-") as scratch:
        names = corpus or [os.fspath(sample_corpus(scratch))]
        source = open_corpus(names, encoding=encoding, field=field)
        check_targets(_FILES if output else (), [source], folder=output or None)
        _refuse_to_replace(output)
        text, is_whole = _beginning(source, Path(scratch, "beginning.txt"))
        counts = count_words(text, Splitting(), **running).to_dict()
        if not counts:
            raise InputError(f"{source.name} has no words: it is empty or blank; give it some text")
        name, total = source.name if corpus else "the sample text", sum(counts.values())
        part = "" if is_whole else f"the first {_MAX_BYTES // 10**6} MB of "
        say(f"Read {part}{name}: {total:,} words, {len(counts):,} of them distinct.")
        word = _long_common_word(counts)
        min_count = min(10, 1 + total // 30_000)

        models: dict[str, Any] = _train_tokenizers(text, counts, word, running)
        _add_word(models["wordpiece.json"])
        with _step("3. An epoch of skip-gram batches, with BPE pieces"), _if_text_allows():
            _draw_batches(text, models["bpe.json"], min_count, total, running)
        with (
            _step("4. Word vectors, and the neighbours of some words and of a misspelt one"),
            _if_text_allows(),
        ):
            models["words.vectors"] = _train_vectors(text, counts, word, min_count, running)
        with _step("5. A text classifier"):
            show_classifier(running["threads"])

    say()
    if output:
        _refuse_to_replace(output)
        with atomic_folder(output, overwrite=options.is_forced()) as folder:
            for file_name, model in models.items():
                model.save(folder / file_name)
        say(f"Wrote {', '.join(models)} to {output}.")
        say(f"Next: {command_line('encode', Path(output, 'bpe.json'), word)}")
    else:
        say(f"Next: {command_line('train-bpe', *(corpus or ['corpus.txt']))}")


def _refuse_to_replace(output: str | None) -> None:
    """The user named only the folder, and the trainers give their models these names too."""
    if not output or options.is_forced():
        return
    for name in _FILES:
        if os.path.lexists(path := Path(output, name)):
            raise FileError(
                f"{path} would be lost; name another folder, or replace it with --force"
            )


def _beginning(source: "Corpus", path: Path) -> tuple["Corpus", bool]:
    """A plain copy, which can be read many times even if it came from a pipe; and if it is all."""
    from subword.corpus.reader import Corpus
    from subword.text.splitting import Splitting

    with open(path, "wb") as file:
        for chunk in source.chunks(Splitting().line_cut(), _MAX_BYTES // 60):
            if file.tell() >= _MAX_BYTES:
                return Corpus(path), False
            file.write(("\n".join(chunk.texts()) + ("" if chunk.is_open else "\n")).encode())
    return Corpus(path), True


def _commonest(counts: dict[str, int]) -> dict[str, int]:
    kept, letters = {}, 0
    for word in sorted(counts, key=counts.__getitem__, reverse=True):
        if letters > _NGRAM_LETTERS:
            break
        kept[word] = counts[word]
        letters += len(word)
    return kept


def _long_common_word(counts: dict[str, int]) -> str:
    common = list(_commonest(counts))[:400]
    # In bytes, since a Korean word has few letters but long ones.
    return max(
        common, key=lambda word: (word.isalpha(), len(word) < 20, min(len(word.encode()), 10))
    )


@contextmanager
def _step(title: str) -> Iterator[None]:
    say()
    say(title, bold=True)
    with warnings.catch_warnings():
        # Their advice is about settings that the demo has chosen and its user can't.
        warnings.simplefilter("ignore", SubwordWarning)
        yield


@contextmanager
def _if_text_allows() -> Iterator[None]:
    try:
        yield
    except InputError:
        say("   Skipped: this needs more text, with several different words on a line.")


def _show_tokens(label: str, tokens: list[str]) -> None:
    more = f" ... ({len(tokens)} in all)" if len(tokens) > _SHOWN_TOKENS else ""
    click.echo(f"     {printable(label)} -> {coloured_tokens(tokens[:_SHOWN_TOKENS])}{more}")


def _train_tokenizers(
    text: "Corpus", counts: dict[str, int], word: str, running: dict[str, Any]
) -> dict[str, "subword.Tokenizer"]:
    settings: dict[str, Any] = {
        # Few merges for a short text, or nearly all of its words would be whole tokens.
        "merges": max(20, min(4000, (text.size or 0) // 400)),
        # So that `tallest` can be spelled, whatever the text's script.
        "alphabet": string.ascii_lowercase,
    }
    trainers: dict[str, Callable[[], subword.Tokenizer]] = {
        "bpe.json": lambda: subword.BPE.train(text, **settings, **running),
        "wordpiece.json": lambda: subword.WordPiece.train(text, **settings, **running),
        "ngram.json": lambda: subword.CharNGram.train_from_counts(_commonest(counts), **running),
    }
    models = {}
    with _step("1. Three tokenizers"):
        for file_name, train in trainers.items():
            start = time.perf_counter()
            model = models[file_name] = train()
            seconds = time.perf_counter() - start
            say(f"   {type(model).__name__}: {len(model.vocab):,} tokens, in {seconds:.2f} s")
            for example in dict.fromkeys(["tallest", word]):
                _show_tokens(example, model.tokenize(example))
    return models


def _add_word(tokenizer: "subword.Tokenizer") -> None:
    word = "electrocardiogram"
    while word in tokenizer.vocab:
        word += "s"
    with _step("2. A new word, in one of WordPiece's unused slots"):
        before = tokenizer.vocab
        _show_tokens(word, tokenizer.tokenize(word))
        id = tokenizer.add_words([word])[word]
        say(f"   It takes the place of {before.to_tokens(id)}, id {id}. No other id moves.")
        _show_tokens(word, tokenizer.tokenize(word))


def _subsample(total: int) -> float | None:
    """The usual 1e-4 is for a million words or more, and would leave little of a short text."""
    return None if total < 10_000 else max(1e-4, 50 / total)


def _draw_batches(
    text: "Corpus",
    tokenizer: "subword.Tokenizer",
    min_count: int,
    total: int,
    running: dict[str, Any],
) -> None:
    from subword.skipgram import SkipGramData

    start = time.perf_counter()
    data = SkipGramData(
        text, tokenizer=tokenizer, min_count=min_count, subsample=_subsample(total), **running
    )
    batches = centres = pairs = 0
    for batch in data.batches(512):
        if not batches:
            first = batch
        batches += 1
        centres += len(batch.centers)
        pairs += int(batch.labels.sum())
    seconds = time.perf_counter() - start
    say(f"   {batches:,} batches, {centres:,} centres, {pairs:,} contexts, in {seconds:.2f} s")
    if batches:
        names = ("centers", "contexts_negatives", "masks", "labels", "subword_ids")
        say("   " + ", ".join(f"{name} {getattr(first, name).shape}" for name in names))


def _train_vectors(
    text: "Corpus", counts: dict[str, int], word: str, min_count: int, running: dict[str, Any]
) -> Any:
    start = time.perf_counter()
    vectors = subword.train_vectors(
        text,
        dim=64,
        epochs=max(3, min(25, _WORDS_TO_TRAIN_ON // sum(counts.values()))),
        min_count=None if min_count > 1 else 1,
        **running,
    )
    seconds = time.perf_counter() - start
    say(f"   {len(vectors):,} words, {vectors.dim} dimensions, trained in {seconds:.2f} s")
    for example, near in _examples(vectors):
        say(f"     {example}: {', '.join(near)}")
    misspelt = word
    while misspelt in counts:
        # A letter typed twice.
        at = len(misspelt) * 2 // 3
        misspelt = misspelt[: at + 1] + misspelt[at:]
    coverage = vectors.coverage(misspelt)
    say(f"   {misspelt} is not in the text, and {coverage:.0%} of its n-grams were trained.")
    for neighbour, score in vectors.most_similar(misspelt, topn=5) if coverage else []:
        say(f"     {score:.2f}  {neighbour}")
    return vectors


def _examples(vectors: "subword.Vectors") -> list[tuple[str, list[str]]]:
    """The three common words whose neighbours are closest, less those that are spelled alike."""
    words = [word for word in vectors.words[:600] if word.isalpha() and len(word.encode()) > 3]
    groups = []
    for word, found in zip(words, vectors.most_similar_batch(words, 9, among=words), strict=True):
        near = [(other, score) for other, score in found if other[:3] != word[:3]][:4]
        groups.append((sum(score for _, score in near), word, [other for other, _ in near]))
    examples: list[tuple[str, list[str]]] = []
    for _, word, others in sorted(groups, reverse=True):
        if others and all({word, *others}.isdisjoint([first, *rest]) for first, rest in examples):
            examples.append((word, others))
    return examples[:3]
