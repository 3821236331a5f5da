"""T5, XLM-R and Mistral: encoding on one thread, which is cold, and loading.

Every contender is given the same lines. The reference is Hugging Face's tokenizers 0.23, from which
SentencePiece differs by design on a few lines, and for XLM-R in all its ids.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.corpora import cached, corpus, data_path, hub_folder, megabytes, sample
from benchmarks.encoding import encode, encode_in_parts, load
from benchmarks.environments import Environment
from benchmarks.harness import Contender, Job, run_once
from benchmarks.libraries import LIBRARIES

T5, XLMR, MISTRAL = "google-t5/t5-small", "FacebookAI/xlm-roberta-base", "Mistral"
PEERS = Environment(
    "sentencepiece-peers",
    ("splintr-rs", "kitoken", "gigatoken", "sentencepiece", "tokenizers>=0.23,<0.24", "numpy"),
)
#: One line in so many is encoded, since the slowest peers take a second for each few MB.
EVERY = 4
OURS = ("subword", "subword, from the .model")


def jobs() -> list[Job]:
    usual = ("splintr-rs", "sentencepiece")
    loading = (*OURS, *usual, "kitoken", "tokenizers 0.23")
    return [
        _encode_job("encode-t5-en", "Encode, T5, English", T5, "en", usual),
        _encode_job("encode-xlmr-en", "Encode, XLM-R, English", XLMR, "en", usual),
        _encode_job(
            "encode-mistral-en", "Encode, Mistral, English", MISTRAL, "en", (*usual, "gigatoken")
        ),
        _encode_job(
            "encode-xlmr-mixed", "Encode, XLM-R, mixed", XLMR, "mixed", (*usual, "kitoken")
        ),
        Job(
            "load-xlmr",
            "Load XLM-R and encode a word",
            lambda: [_contender(library, load, XLMR) for library in loading],
        ),
    ]


def _encode_job(name: str, title: str, model: str, language: str, peers: tuple[str, ...]) -> Job:
    def path() -> Path:
        return sample(corpus(language), EVERY)

    def write_digest(target: Path) -> None:
        reference = _contender("tokenizers 0.23", encode_in_parts, model, threads=2, path=path())
        target.write_text(run_once(reference)["details"]["digest"])

    return Job(
        name,
        f"{title}, one thread",
        lambda: [_contender(each, encode, model, path=path()) for each in ("subword", *peers)],
        size=lambda: megabytes(path()),
        expected=lambda: cached(f"{name}.digest", write_digest).read_text(),
    )


def _contender(
    library: str, run: Callable[..., Any], model: str, threads: int = 1, **arguments: Any
) -> Contender:
    is_ours = library in OURS
    return Contender(
        library,
        run,
        {"library": library, "folder": _folder(model), "threads": threads, **arguments},
        role="ours" if is_ours else "peer",
        environment=None if is_ours else PEERS,
        package="splintr-rs" if library == "splintr-rs" else LIBRARIES[library].package,
        max_runs=None if is_ours or run is load else 1,
        threads=threads,
    )


@cache
def _folder(model: str) -> Path:
    """With the model in both formats. Mistral's tokenizer.json is our export of its .model."""
    import subword

    def convert(folder: Path) -> None:
        source = data_path("models/sentencepiece/mistral-v1.model")
        subword.load(source).export(folder)
        (folder / "tokenizer.model").write_bytes(source.read_bytes())

    if model == MISTRAL:
        if not (folder := corpus("en").with_name("mistral")).exists():
            convert(folder)
        return folder
    return hub_folder(model, ".model")
