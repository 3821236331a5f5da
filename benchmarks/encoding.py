"""Published models at work: batches, single words, offsets, decoding, model inputs and loading.

Encoding is cold: the model is newly loaded, and sees the text once. The reference for every
output is Hugging Face's tokenizers 0.23, or transformers on top of it.
"""

import hashlib
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks.corpora import (
    cached,
    corpus,
    hub_folder,
    megabytes,
    read_lines,
    sample,
)
from benchmarks.harness import (
    MANY_THREADS,
    THREADS,
    Clock,
    Contender,
    Details,
    Job,
    labelled,
    run_once,
)
from benchmarks.libraries import LIBRARIES, PEERS, Library, digest_of_lists, tiktoken_ranks
from benchmarks.limits import limits

GPT2, BERT, MBERT = "gpt2", "bert-base-uncased", "bert-base-multilingual-cased"
BERT_PEERS = ("tokie", "tokenizers 1.0", "tokenizers 0.23")
GPT2_PEERS = ("gigatoken", *BERT_PEERS, "tiktoken")
#: Timed only in batches and in loading.
BATCH_PEERS = {GPT2: ("fastokens", "splintr"), BERT: ("splintr",), MBERT: ("splintr",)}
OFFSET_PEERS = ("tokie", "tokenizers 0.23")
#: These are given one line in SLOW_SAMPLE of a whole corpus, and are compared by their rates.
SLOW_PEERS, SLOW_SAMPLE = ("tokenizers 0.23", "tiktoken"), 8
WORDS = 500_000
INPUTS_BATCH = 256

Run = Callable[..., Details | None]


def jobs() -> list[Job]:
    return [
        _batch_job("encode-gpt2-en", "Encode, GPT-2, English", GPT2, "en"),
        _batch_job("encode-bert-en", "Encode, BERT uncased, English", BERT, "en"),
        _batch_job("encode-gpt2-mixed", "Encode, GPT-2, mixed", GPT2, "mixed"),
        _batch_job("encode-mbert-mixed", "Encode, multilingual BERT, mixed", MBERT, "mixed"),
        _batch_job("misses-gpt2", "Encode, GPT-2, words that never repeat", GPT2, "random"),
        _batch_job("misses-bert", "Encode, BERT uncased, words that never repeat", BERT, "random"),
        _word_job("word-gpt2", "A call for each word, GPT-2", GPT2),
        _word_job("word-bert", "A call for each word, BERT uncased", BERT),
        _sample_job("decode-gpt2", "Decode a batch, GPT-2", decode, GPT2, GPT2_PEERS, 8),
        _sample_job("decode-bert", "Decode a batch, BERT uncased", decode, BERT, BERT_PEERS, 16),
        _sample_job(
            "offsets-bert", "Encode with offsets, BERT uncased", offsets, BERT, OFFSET_PEERS, 32
        ),
        _sample_job("offsets-gpt2", "Encode with offsets, GPT-2", offsets, GPT2, OFFSET_PEERS, 32),
        _inputs_job(),
        _load_job("load-gpt2", "Load GPT-2 and encode a word", GPT2),
        _load_job("load-bert", "Load BERT uncased and encode a word", BERT),
    ]


def _batch_job(name: str, title: str, model: str, language: str) -> Job:
    def contenders() -> list[Contender]:
        whole = corpus(language)
        part = sample(whole, SLOW_SAMPLE)
        return [
            _contender("subword", encode, model, path=whole),
            _contender("subword", encode, model, path=whole, threads=1),
            _contender("subword", encode, model, path=whole, threads=MANY_THREADS),
            _contender("subword, no cache", encode, model, path=whole),
            *(
                _contender(peer, encode, model, path=part, size=megabytes(part))
                if peer in SLOW_PEERS
                else _contender(peer, encode, model, path=whole)
                for peer in (*_peers(model), *BATCH_PEERS[model])
            ),
            *limits(whole),
        ]

    return Job(
        name,
        title,
        contenders,
        size=lambda: megabytes(corpus(language)),
        expected=lambda: _reference(name, encode_in_parts, model, corpus(language)),
    )


def _word_job(name: str, title: str, model: str) -> Job:
    return Job(
        name,
        title,
        lambda: [
            _contender(library, encode_words, model, path=corpus("en"))
            for library in ("subword", *_peers(model))
        ],
        size=lambda: WORDS / 1e6,
        unit="M words",
        expected=lambda: _reference(name, encode_words, model, corpus("en")),
    )


def _sample_job(
    name: str, title: str, run: Run, model: str, peers: tuple[str, ...], every: int
) -> Job:
    def path() -> Path:
        return sample(corpus("en"), every)

    return Job(
        name,
        title,
        lambda: [_contender(library, run, model, path=path()) for library in ("subword", *peers)],
        size=lambda: megabytes(path()),
        expected=lambda: _reference(name, run, model, path()),
    )


def _inputs_job() -> Job:
    def contender(package: str, **settings: Any) -> Contender:
        given = {"package": package, "folder": hub_folder(BERT), "path": sample(corpus("en"), 32)}
        return Contender(package, model_inputs, given, package=package, **settings)

    peer = partial(contender, "transformers", environment=PEERS, max_runs=2)
    return Job(
        "inputs-bert",
        f"Padded model inputs, BERT uncased, {INPUTS_BATCH} lines a call",
        lambda: [contender("subword", role="ours"), peer()],
        size=lambda: megabytes(sample(corpus("en"), 32)),
        expected=lambda: _digest_from("inputs-bert", peer()),
    )


def _load_job(name: str, title: str, model: str) -> Job:
    libraries = ("subword", *_peers(model), *BATCH_PEERS[model])
    return Job(
        name, title, lambda: [_contender(each, load, model) for each in libraries], min_runs=25
    )


def _peers(model: str) -> tuple[str, ...]:
    return GPT2_PEERS if model == GPT2 else BERT_PEERS


def _contender(
    library: str,
    run: Run,
    model: str,
    *,
    threads: int = THREADS,
    size: float | None = None,
    **arguments: Any,
) -> Contender:
    kind = LIBRARIES[library]
    if library == "tiktoken":
        tiktoken_ranks(hub_folder(model))
    return Contender(
        labelled(library, threads),
        run,
        {"library": library, "folder": hub_folder(model), "threads": threads, **arguments},
        role="ours" if kind.package == "subword" else "peer",
        environment=kind.environment,
        package=kind.package,
        max_runs=1 if library in SLOW_PEERS and run is not load else None,
        size=size,
        threads=threads,
    )


def _reference(name: str, run: Run, model: str, path: Path) -> str:
    return _digest_from(name, _contender("tokenizers 0.23", run, model, path=path))


def _digest_from(name: str, reference: Contender) -> str:
    def write(path: Path) -> None:
        path.write_text(run_once(reference)["details"]["digest"])

    return cached(f"{name}.digest", write).read_text()


# What follows runs in a contender's own process.


def _opened(library: str, folder: str, threads: int) -> Library:
    """With one word encoded, since some libraries finish loading only then."""
    opened = LIBRARIES[library](threads)
    opened.load(Path(folder))
    opened.encode_batch(["a"])
    return opened


def load(clock: Clock, library: str, folder: str, threads: int) -> None:
    import numpy  # noqa: F401  (some import it only at their first call)

    opened = LIBRARIES[library](threads)
    with clock:
        opened.load(Path(folder))
        next(opened.encode_each(["a"]))


def encode(clock: Clock, path: str, **model: Any) -> Details:
    library, lines = _opened(**model), read_lines(path)
    with clock:
        batch = library.encode_batch(lines)
    return {"digest": library.digest(batch)}


def encode_in_parts(clock: Clock, path: str, **model: Any) -> Details:
    """For the reference, whose results for a whole corpus would take gigabytes."""
    library, lines = _opened(**model), read_lines(path)
    batches = (library.encode_batch(lines[i : i + 2000]) for i in range(0, len(lines), 2000))
    with clock:
        return {"digest": digest_of_lists(map(library.ids, chain.from_iterable(batches)))}


def encode_words(clock: Clock, path: str, **model: Any) -> Details:
    library = _opened(**model)
    with open(path, encoding="utf-8") as file:
        words = file.read(10 * WORDS).split()[:WORDS]
    with clock:
        deque(library.encode_each(words), maxlen=0)
    return {"digest": digest_of_lists(map(library.ids, library.encode_each(words)))}


def offsets(clock: Clock, path: str, **model: Any) -> Details:
    library, lines = _opened(**model), read_lines(path)
    with clock:
        deque(library.with_offsets(lines), maxlen=0)
    rows = ([*ids, *chain.from_iterable(spans)] for ids, spans in library.with_offsets(lines))
    return {"digest": digest_of_lists(rows)}


def decode(clock: Clock, path: str, **model: Any) -> Details:
    library = _opened(**model)
    rows = library.decodable(library.encode_batch(read_lines(path)))
    library.decode_batch(rows[:1])
    with clock:
        texts = library.decode_batch(rows)
    joined = b"\n".join(text.encode() if isinstance(text, str) else text for text in texts)
    return {"digest": hashlib.sha256(joined).hexdigest()}


def model_inputs(clock: Clock, package: str, folder: str, path: str) -> Details:
    module = __import__(package)
    tokenizer = (module.load if package == "subword" else module.AutoTokenizer.from_pretrained)(
        folder
    )
    call = partial(tokenizer, padding=True, truncation=True, return_tensors="np")
    call(["a"])
    lines, digest = read_lines(path), hashlib.sha256()
    for start in range(0, len(lines), INPUTS_BATCH):
        with clock:
            inputs = call(lines[start : start + INPUTS_BATCH])
        for key in ("input_ids", "token_type_ids", "attention_mask"):
            digest.update(inputs[key].astype("<i8").tobytes())
    return {"digest": digest.hexdigest()}
