"""Which pairs of neighbours are phrases, and which are merely common."""

import math
from collections.abc import Mapping, Sequence

from subword._util import unicode

#: Function words are above this share of a text in any language, along with a few such as `new`.
COMMON_SHARE = 1 / 2000
#: The normalised pointwise mutual information that a pair needs: 0 is chance, and 1 is never apart.
NEEDED, NEEDED_WITH_COMMON_WORD = 0.55, 0.7


class Association:
    """Judges the pairs that the merge trainer offers, commonest first.

    `tokens` is the trainer's list, which grows; `counts` has the words that it starts with.
    """

    def __init__(self, tokens: Sequence[str], counts: Mapping[str, int], total: int) -> None:
        self._tokens, self._total = tokens, total
        self._counts = dict(counts)
        flags = unicode.flags()
        letters = set("".join(tokens))
        self._punctuation = {c for c in letters if flags[ord(c)] & unicode.PUNCTUATION}
        self._refused: set[tuple[int, int]] = set()

    def accepts(self, left: int, right: int, count: int) -> bool:
        """A pair that it accepts is taken to be merged. One that it refuses stays refused."""
        first, second = self._tokens[left], self._tokens[right]
        if (left, right) in self._refused or not self._is_phrase(first, second, count):
            self._refused.add((left, right))
            return False
        self._counts.setdefault(f"{first} {second}", count)
        return True

    def _is_phrase(self, first: str, second: str, count: int) -> bool:
        counts, total, marks = self._counts, self._total, self._punctuation
        if second[0] in marks or (first[-1] in marks and not self._is_short_form(first)):
            return False
        if first[0] in marks or second[-1] in marks:
            # `example,` is rare beside `example`, and so would seem bound to `for`.
            return f"{first} {second}".strip("".join(marks)) in counts
        one, other = counts[first], counts[second]
        needed = NEEDED_WITH_COMMON_WORD if max(one, other) > COMMON_SHARE * total else NEEDED
        return math.log(count * total / (one * other)) >= needed * math.log(total / count)

    def _is_short_form(self, word: str) -> bool:
        """`St.` mostly has its full stop, and the last word of a sentence mostly does not."""
        return word[-1] == "." and self._counts.get(word[:-1], 0) < self._counts[word]
