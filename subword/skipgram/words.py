"""The word vocabulary of the skip-gram data."""

from subword._util.progress import Progress
from subword.corpus.counting import count_words
from subword.corpus.reader import Corpus
from subword.errors import InputError
from subword.text.splitting import Splitting
from subword.vocab import Vocab

UNKNOWN = "<unk>"
WHITESPACE = Splitting(rule="whitespace")


def count_vocab(
    corpus: Corpus, min_count: int, *, threads: int | None, progress: Progress
) -> tuple[Vocab, dict[str, int]]:
    """The words seen `min_count` times or more, after `<unk>`; and the count of every word."""
    counts = count_words(corpus, WHITESPACE, threads=threads, progress=progress).to_dict()
    if not counts:
        raise InputError(f"{corpus.name} has no words; give a text with a sentence on each line")
    vocab = Vocab.from_counts(counts, min_count=min_count, unk_token=UNKNOWN)
    if len(vocab) == 1:
        raise InputError(
            f"no word of {corpus.name} is seen {min_count:,} times or more; "
            "use more text or a lower min_count"
        )
    return vocab, counts
