"""How a tokenizer arrives at a word's tokens, a step at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from subword._util.checks import check_text
from subword.errors import InputError
from subword.tokenizers.base import AllowSpecial, Tokenizer
from subword.tokenizers.hooks import Step as Step

#: Every step shows the whole word, so an explanation grows with the square of its length.
MAX_WORD_LENGTH = 1000


@dataclass(frozen=True)
class Explanation:
    word: str
    steps: tuple[Step, ...]
    tokens: tuple[str, ...]


def explain(
    tokenizer: Tokenizer, text: str, *, allow_special: AllowSpecial = False
) -> list[Explanation]:
    """For each word of a text, the merges or the matches that cut it.

    >>> from subword import BPE
    >>> [word] = explain(BPE.from_merges([("b", "c"), ("a", "bc")]), "abc")
    >>> [(step.number, " ".join(step.pieces)) for step in word.steps]
    [(None, 'a b c _'), (1, 'a bc _'), (2, 'abc _')]
    """
    added = {token.id for token in tokenizer.added} - {tokenizer.vocab.unk_id}
    explained = []
    for word, ids, tokens in _words(tokenizer, check_text("text", text), allow_special):
        if len(word) > MAX_WORD_LENGTH:
            raise InputError(
                f"a word of over {MAX_WORD_LENGTH:,} characters is too long to explain; "
                "give a part of it"
            )
        is_added = len(ids) == 1 and ids[0] in added
        steps = [Step("lookup", tokens[0], tokens)] if is_added else tokenizer.steps(word, ids)
        explained.append(Explanation(word, tuple(steps), tokens))
    return explained


def _words(
    tok: Tokenizer, text: str, allow_special: AllowSpecial
) -> Iterator[tuple[str, list[int], tuple[str, ...]]]:
    """Each word, with its ids and its tokens."""
    if tok.overlapping:
        # Pieces that it lacks leave no trace, so the ids don't show where a word ends.
        for word in tok.splitting.words(text):
            yield word, tok.encode(word), tuple(tok.tokenize(word))
        return
    ids, spans, numbers = tok.trace([text], threads=1, allow_special=allow_special)
    rows = zip(numbers.tolist(), ids.values.tolist(), *spans.T.tolist(), strict=True)
    for _, group in groupby(rows, itemgetter(0)):
        _, own, starts, ends = zip(*group, strict=True)
        yield text[min(starts) : max(ends)], list(own), tuple(tok.vocab.to_tokens(own))
