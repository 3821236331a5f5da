"""Runs the parts of a corpus on a Dask cluster. Workers must see its files at the same paths."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from subword._util.checks import check_int
from subword._util.extras import require
from subword._util.progress import Progress, stage
from subword.corpus.counting import WordCounts, count_weighted, count_words
from subword.corpus.parts import split_into_parts
from subword.corpus.reader import Corpus, CorpusLike, as_corpus
from subword.errors import FileError, InputError, warn, without_secrets
from subword.text.splitting import Splitting
from subword.tokenizers.base import Tokenizer

R = TypeVar("R")
T = TypeVar("T", bound=Tokenizer)

PART_SIZE = 256 << 20
#: How many parts' counts one task joins.
_FAN_IN = 8
_CONNECT_SECONDS = 10


def train_on_cluster(
    kind: type[T],
    corpus: CorpusLike,
    *,
    client: Any,
    encoding: str = "utf-8",
    field: str | None = None,
    part_size: int = PART_SIZE,
    progress: Progress = False,
    weights: Sequence[int] | None = None,
    **options: Any,
) -> T:
    """The tokenizer that `kind.train(corpus, **options)` gives, with words counted on a cluster.

    `client` is a `distributed.Client`, or a scheduler's address. Each task reads about `part_size`
    bytes. The merges are then learned in this process.
    """
    settings = kind.training_options(**options)

    def count(item: CorpusLike) -> WordCounts:
        return count_on_cluster(
            as_corpus(item, encoding=encoding, field=field),
            settings.splitting(),
            client=client,
            part_size=part_size,
            special_tokens=settings.special_tokens,
            progress=progress,
        )

    counts = count_weighted(corpus, weights, count)
    return kind.train_from_counts(counts, progress=progress, **options)


def count_on_cluster(
    corpus: Corpus,
    splitting: Splitting,
    *,
    client: Any,
    part_size: int = PART_SIZE,
    progress: Progress = False,
    special_tokens: Sequence[str] = (),
) -> WordCounts:
    check_int("part_size", part_size, minimum=1, maximum=2**62)
    parts = split_into_parts(corpus, part_size, splitting.text_cut())
    with _connected(client, corpus) as client, stage(progress, "Counting", len(parts)) as report:
        level = client.map(
            count_words,
            parts,
            splitting=splitting,
            special_tokens=special_tokens,
            threads=1,
            pure=False,
        )
        counted = _distributed().as_completed(level, loop=client.loop)
        # Neighbours are joined in order, which keeps the words in first-seen order.
        while len(level) > 1:
            groups = [level[at : at + _FAN_IN] for at in range(0, len(level), _FAN_IN)]
            level = [client.submit(WordCounts.merge, group, pure=False) for group in groups]
            # A worker keeps a result for as long as its future is held here.
            del groups
        try:
            for done, future in enumerate(counted, 1):
                if future.status != "finished":
                    future.result()
                report(done)
            return level[0].result()
        finally:
            counted.clear()


def map_on_cluster(
    function: Callable[[Any, Corpus], R], shared: Any, parts: Sequence[Corpus], *, client: Any
) -> Generator[R, None, None]:
    """`function(shared, part)` for each part, in order. `shared` is sent to the cluster once."""
    with _connected(client, parts[0]) as client:
        # As a task's result and not scattered, so that it outlives the death of any worker.
        sent = client.submit(_identity, shared, pure=False)
        futures = [client.submit(function, sent, part, pure=False) for part in parts]
        try:
            for future in futures:
                yield future.result()
        finally:
            client.cancel(futures)


def _identity(value: R) -> R:
    return value


def _distributed() -> Any:
    return require("distributed", extra="dask", purpose="working on a cluster")


@contextmanager
def _connected(client: Any, corpus: Corpus) -> Iterator[Any]:
    from concurrent.futures import CancelledError

    if not corpus.sources or not corpus.is_rereadable:
        raise InputError(f"a cluster's workers can't read {corpus.name}; save it as a file first")
    distributed = _distributed()
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_own_client(client))
        elif not isinstance(client, distributed.Client):
            kind = type(client).__name__
            raise TypeError(f"client must be a Dask Client or an address, not {kind}")
        try:
            if not client.nthreads():
                warn("the cluster has no workers yet, so the job waits; run `dask worker`")
            yield client
        except distributed.KilledWorker as error:
            raise FileError(
                "one part of the corpus killed several workers; give them more memory"
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise FileError(
                "the cluster dropped the job; check its scheduler, and run again"
            ) from error


@contextmanager
def _own_client(address: str) -> Iterator[Any]:
    try:
        client = _distributed().Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FileError(
            f"can't reach a Dask scheduler at {without_secrets(address)}; check that it is "
            "running, and give its address as tcp://HOST:PORT"
        ) from error

    # If the scheduler has died, closing logs the traceback of Dask's attempt to reconnect.
    def has_no_traceback(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    logger.addFilter(has_no_traceback)
    try:
        yield client
    finally:
        client.close()
        logger.removeFilter(has_no_traceback)
