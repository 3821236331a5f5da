"""Offsets without the spaces at a token's ends, for models such as RoBERTa that ask for it."""

from collections.abc import Iterable, Sequence

import numpy as np

from subword._util import unicode
from subword.corpus.to_ids import Traced
from subword.text.added_tokens import AddedToken
from subword.vocab import Vocab

# GPT-2's spelling of a space. Hugging Face trims it whatever the kind of model.
_SPELLED_SPACE = "Ġ"


class Trimmer:
    """`keep_first_space` spares the one space that a model puts before a text."""

    def __init__(self, vocab: Vocab, added: Iterable[AddedToken], keep_first_space: bool) -> None:
        whitespace = np.flatnonzero(unicode.flags() & unicode.WHITESPACE)
        self._blanks = "".join(map(chr, whitespace)) + _SPELLED_SPACE
        self._keep_first_space = keep_first_space
        self._margins = np.array([self._margin(token or "") for token in vocab.tokens])
        self._widening_ids = []
        for token in added:
            self._margins[token.id] = self._margin(token.text)
            if token.lstrip or token.rstrip:
                self._widening_ids.append(token.id)

    def trim(self, texts: Sequence[str], traced: Traced) -> Traced:
        ids, bounds = traced.ids.values, traced.ids.offsets
        starts, ends = traced.spans.T
        from_text, margins = traced.word_ids >= 0, self._margins[ids]
        # An added token that takes in whitespace is trimmed as it stood in the text.
        places = np.flatnonzero(np.isin(ids, self._widening_ids) & from_text)
        for place, row in zip(places, np.searchsorted(bounds, places, "right") - 1, strict=True):
            margins[place] = self._margin(texts[row][starts[place] : ends[place]])
        leading, trailing = margins.T * from_text
        if self._keep_first_space:
            first = ~np.append(False, from_text)[:-1] | np.isin(np.arange(len(ids)), bounds)
            leading[(first | (starts == 0)) & (leading == 1)] = 0
        starts = np.minimum(starts + leading, ends)
        ends = np.where(ends >= trailing, np.maximum(ends - trailing, starts), ends)
        return traced._replace(spans=np.stack([starts, ends], axis=1))

    def _margin(self, token: str) -> tuple[int, int]:
        size = len(token)
        return size - len(token.lstrip(self._blanks)), size - len(token.rstrip(self._blanks))
