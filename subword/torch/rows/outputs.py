"""Sets new tokens' output rows and biases, so that each is expected where and as often as it comes.

The states that meet the output rows are taken as fixed, which leaves a small convex problem.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

#: A row moves only along so many of the directions in which the states vary most. A short move
#: does much there, so a row that is also an input row keeps its meaning.
_DIRECTIONS = 48
#: The penalty on a move: for what it does to the logits, and for its length in the matrix's scale.
_PRIOR, _LENGTH_PRIOR = 2.0, 0.2
_LONGEST_MOVE = 0.2
#: A few examples say little of how common a word is, so they count as part of a text this long.
_UNSEEN_TOKENS = 50_000


class Outputs:
    """`rows` and `bias` are the new tokens', and are changed in place."""

    def __init__(self, head: torch.nn.Linear, rows: Tensor, bias: Tensor, usual: Tensor) -> None:
        """`usual` has states from places that were drawn evenly."""
        self._head, self._rows, self._bias, self._usual = head, rows, bias, usual
        self._totals, levels = self._old_logits(usual)
        self._middle = levels.median()

    def level(self, counts: Tensor, total: int) -> None:
        """Make each token as likely, on the whole, as it is common among `total` tokens."""
        odds = self._usual @ self._rows.T + self._bias - self._totals
        shares = counts.clamp(min=min(0.5, 500 / len(counts))) / (total + _UNSEEN_TOKENS)
        wanted = torch.cat([1 - shares.sum(0, keepdim=True), shares]).log() + math.log(len(odds))
        padded, shift = functional.pad(odds, (1, 0)), torch.zeros_like(wanted)
        for _ in range(12):
            shift += wanted - (padded + shift).log_softmax(1).logsumexp(0)
        shift = shift[1:] - shift[0]
        # These few states may have no place for a token that the corpus lacks. It is not raised
        # until it fits them, but at most to where the middle one of the old tokens is.
        self._raise(shift.where(counts > 0, shift.minimum(self._middle - odds.mean(0))))

    def place(self, more: Tensor, answers: Tensor) -> None:
        """Logistic regression on the usual states and `more`. For each, the answer is the number
        of the new token that is due, or -1 for any old one."""
        states = torch.cat([self._usual, more])
        totals = torch.cat([self._totals, self._old_logits(more)[0]])
        odds, centre = states @ self._rows.T + self._bias - totals, states.mean(0)
        variances, axes = torch.linalg.eigh((states - centre).T @ (states - centre) / len(states))
        floor = _LENGTH_PRIOR / spread_of(self._head.weight) ** 2
        axes = (axes / (variances + floor).sqrt())[:, -_DIRECTIONS:]
        # The last feature takes up that `more` has each token oftener than a text does.
        features = functional.pad((states - centre) @ axes, (0, 1), value=3.0)
        scale = (torch.bincount(answers + 1, minlength=len(self._rows) + 1)[1:] + _PRIOR).rsqrt()
        moves = features.new_zeros(features.shape[1], len(self._rows), requires_grad=True)
        search = torch.optim.LBFGS([moves], max_iter=25, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            search.zero_grad()
            logits = functional.pad(odds + features @ (moves * scale), (1, 0))
            value = functional.cross_entropy(logits, answers + 1, reduction="sum")
            value = value + _PRIOR / 2 * (moves * scale).square().sum()
            torch.autograd.backward(value)
            return value.detach()

        search.step(loss)  # type: ignore[no-untyped-call]
        change = (axes @ (moves.detach() * scale)[:-1]).T
        self._rows += change
        self._raise(-change @ centre)

    def _raise(self, shift: Tensor) -> None:
        if self._head.bias is not None:
            self._bias += shift
            return
        # With no bias, move along the direction in which all states reach about equally far.
        products = (self._usual.T @ self._usual).double()
        products.diagonal().add_(products.diagonal().median() + 1e-9)
        direction = torch.linalg.solve(products, self._usual.sum(0).double()).float()
        # A trained model's states share a large part, and the move is short. Without one it would
        # spoil a row that is also an input row.
        most = _LONGEST_MOVE * self._rows.norm(dim=1) / (direction.norm() + 1e-12)
        self._rows += shift.clamp(-most, most)[:, None] * direction

    def _old_logits(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The log of each state's total over the old tokens, and each one's mean log share."""
        totals, levels = [], states.new_zeros(())
        for first in range(0, len(states), 256):
            logits = self._head(states[first : first + 256])
            totals.append(logits.logsumexp(1, keepdim=True))
            levels = levels + (logits.sum(0) - totals[-1].sum()) / len(states)
        return torch.cat(totals), levels


def spread_of(matrix: Tensor) -> float:
    """The standard deviation of a matrix's numbers, from a thousand of its rows."""
    return float(matrix[:: 1 + len(matrix) // 1000].std()) + 1e-9
