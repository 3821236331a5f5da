"""Predicts a new token's row from its old pieces' rows, as the model's own tokens show the way.

Each old token is cut as if it weren't there, and a ridge regression is fitted from its pieces' rows
to its real one. The plain mean of the pieces would be read as the second half of some word.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from subword._util.cached import cached_property
from subword.errors import InputError
from subword.formats.safetensors_file import to_floats
from subword.tokenizers.base import Tokenizer
from subword.tokenizers.hooks import LongestMatching
from subword.tools.adaptation.changes import Changes, stands_apart

#: The latest tokens are the rarest, and most like a new one. With too few, nothing can be learned.
_MOST_EXAMPLES, _FEWEST_EXAMPLES = 12_000, 100
_RIDGE = 0.1
#: How far a token that was unknown is set from the others, where 1 is the old rows' mean distance.
_APART = 0.5

Cuts = Sequence[Sequence[int]]


class Predictor:
    def __init__(self, changes: Changes, *, pooled: bool) -> None:
        """A model whose states are `pooled` adds up the pieces, and so likes their mean."""
        self._changes, self._mean_share = changes, 0.5 if pooled else 0.25
        self._known: dict[bytes, np.ndarray] = {}

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """The new tokens' rows, for the old ones in any stored type. A bias has rows of one."""
        if (key := _fingerprint(matrix)) not in self._known:
            self._known[key] = self._predict(matrix)
        return self._known[key]

    def replace(self, matrix: np.ndarray, rows: np.ndarray) -> None:
        """From here on, give these rows for this matrix, under whatever name it is stored."""
        self._known[_fingerprint(matrix)] = rows

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        old, new, tokens = self._changes.old, self._changes.new, self._changes.tokens
        unknown, ids = old.vocab.unk_id, list(tokens)
        some = to_floats(matrix[:: 1 + len(matrix) // 2000])
        centre = some.mean(axis=0)
        cuts = [[id for id in token.pieces if id != unknown] for token in tokens.values()]
        blank = centre if unknown is None else (centre + to_floats(matrix[unknown])) / 2
        rows = np.stack([to_floats(matrix[cut]).mean(axis=0) if cut else blank for cut in cuts])
        kinds = stands_apart(new, ids)
        for kind, examples in self._examples.items():
            asked = [n for n, cut in enumerate(cuts) if kinds[n] == kind and len(cut) > 1]
            usable = {id: cut for id, cut in examples.items() if max(id, *cut) < len(matrix)}
            if asked and len(usable) >= _FEWEST_EXAMPLES:
                rows[asked] = self._regress(matrix, usable, [cuts[n] for n in asked])
        if matrix.shape[1] > 1:
            reach = _APART * np.linalg.norm(some - centre, axis=1).mean()
            for row, (id, token) in zip(rows, tokens.items(), strict=True):
                if not token.has_teacher:
                    seed = zlib.crc32(new.vocab.to_tokens(id).encode())
                    row += _stretched(np.random.default_rng(seed).normal(size=len(row)), reach)
        return rows

    def _regress(
        self, matrix: np.ndarray, examples: dict[int, list[int]], cuts: Cuts
    ) -> np.ndarray:
        known, asked = _features(matrix, list(examples.values())), _features(matrix, cuts)
        real = to_floats(matrix[list(examples)]).astype(np.float32)
        usual, centre, mean = known.mean(axis=0), real.mean(axis=0), asked[:, -real.shape[1] :]
        known -= usual
        real -= centre
        # The two forms give the same, and the smaller system is solved.
        is_wide = known.shape[1] > len(known)
        products = known @ known.T if is_wide else known.T @ known
        products[np.diag_indices(len(products))] += _RIDGE * products.trace() / len(usual) + 1e-12
        if is_wide:
            guess = np.linalg.solve(products, known @ (asked - usual).T).T @ real
        else:
            weights = np.linalg.solve(products, (asked - usual).T).T
            guess = np.linalg.multi_dot([weights, known.T, real])
        if real.shape[1] == 1:
            return centre + guess
        # A regression shrinks towards the centre, where a model has no word.
        reach, share = np.linalg.norm(real, axis=1).mean(), self._mean_share
        mixed = (1 - share) * _stretched(guess, reach) + share * (mean - centre)
        return centre + _stretched(mixed, reach)

    @cached_property
    def _examples(self) -> dict[bool, dict[int, list[int]]]:
        """For whole words and for other pieces, some old tokens and their cuts."""
        old, reserved = self._changes.old, self._changes.old.reserved_ids
        wanted = set(stands_apart(self._changes.new, list(self._changes.tokens)))
        ids = [id for id, token in enumerate(old.vocab.tokens) if token and id not in reserved]
        examples: dict[bool, dict[int, list[int]]] = {kind: {} for kind in sorted(wanted)}
        cutter = _Cutter(old)
        for id, kind in zip(ids[::-1], stands_apart(old, ids[::-1]), strict=True):
            if kind in wanted and len(examples[kind]) < _MOST_EXAMPLES and (cut := cutter.cut(id)):
                examples[kind][id] = cut
        return examples


class _Cutter:
    """Cuts a token as if it weren't there: by its last merge, or else by the longest pieces."""

    def __init__(self, tok: Tokenizer) -> None:
        self._vocab = tok.vocab
        self._merged = {result: [left, right] for left, right, result in tok.lineage().merges[::-1]}
        try:
            self._matching = tok.longest_match()
        except InputError:
            self._matching = LongestMatching(tok.vocab.ids, "", 0)

    def cut(self, id: int) -> list[int]:
        if self._merged:
            return self._merged.get(id, [])
        token, (pieces, prefix, _) = self._vocab.to_tokens(id), self._matching
        ends = range(len(token) - 1, len(prefix) if token.startswith(prefix) else 0, -1)
        if (end := next((end for end in ends if token[:end] in pieces), None)) is None:
            return []
        cut = [token[:end], *(piece for piece, _ in self._matching.walk(token, end))]
        return [] if None in cut else [pieces[str(piece)] for piece in cut]


def _features(matrix: np.ndarray, cuts: Cuts) -> np.ndarray:
    """For each cut, its first piece's row, its last piece's, and the mean of all."""
    features = np.empty((len(cuts), 3, matrix.shape[1]), np.float32)
    for row, cut in zip(features, cuts, strict=True):
        pieces = to_floats(matrix[list(cut)])
        row[:] = pieces[0], pieces[-1], pieces.mean(axis=0)
    return features.reshape(len(cuts), -1)


def _stretched(rows: np.ndarray, length: float) -> np.ndarray:
    return rows * (length / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-12))


def _fingerprint(matrix: np.ndarray) -> bytes:
    """The same for a matrix as it is stored and as PyTorch holds it."""
    return to_floats(matrix[:: 1 + len(matrix) // 200]).astype(np.float32).tobytes()
