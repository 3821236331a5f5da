"""Trains new tokens' rows in a frozen model, until it reads each as it read the old pieces.

This is Token Distillation (Dobler et al., arXiv 2505.20133). On a corpus's own passages a language
model's own loss is added, which is all that teaches a token that has no old pieces.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from subword.tokenizers.base import Tokenizer
from subword.torch.rows.comparing import Comparer, Comparison, Prompt
from subword.torch.rows.network import Network
from subword.torch.rows.outputs import Outputs, spread_of
from subword.torch.rows.passages import (
    STRETCH,
    Examples,
    NewToken,
    Passage,
    SampleText,
    plan_rounds,
)

T = TypeVar("T")

_BATCH = 48
#: The size of a first step, in standard deviations of the matrix, for a row that takes ten steps.
_RATE, _MOST_RATE, _POOLED_RATE = 0.125, 0.32, 0.6
#: The weights of a language model's own loss, and of a sentence encoder's vector for a word alone.
_OWN_LOSS, _ALONE = 0.1, 2.0
#: The weight of the charge for a new token that is predicted beside itself.
_ECHO = 0.05
#: How many passages are measured on, and how many teach the output rows.
_MEASURED, _PLACED = 144, 480
#: The most logits that are held at once, as states times new tokens.
_MAX_LOGITS = 20_000_000


class Score(NamedTuple):
    #: "loss" or "cosine".
    measure: str
    old_pieces: float
    new_rows: float


class Fitting:
    def __init__(
        self,
        network: Network,
        old: Tokenizer,
        tokens: Sequence[NewToken],
        examples: Examples,
        predict: Callable[[np.ndarray], np.ndarray],
        pooling: str | None,
    ) -> None:
        """`predict` gives the rows to start from, for any matrix with a row for each token.
        `pooling` is a sentence encoder's."""
        self._network, self._tokens, self._examples = network, tokens, examples
        self._pooling, self._comparer = pooling, Comparer(network, old, tokens)
        self._sample = SampleText(old, tokens, held_out=False)
        self._head = network.head if self._comparer.predicts else None
        self.held_out = _held_out(examples, SampleText(old, tokens, held_out=True), len(tokens))

        def start(matrix: Tensor) -> Tensor:
            return matrix.new_tensor(predict(_array(matrix)))

        self._rows = self._outputs = start(network.embedding.weight)
        self._bias = self._rows.new_zeros(len(tokens))
        if self._head is not None:
            if not torch.equal(self._head.weight, network.embedding.weight):
                self._outputs = start(self._head.weight)
            if self._head.bias is not None:
                self._bias = start(self._head.bias[:, None])[:, 0]

    def run(self, rounds: int) -> Iterator[float]:
        """Yields the share that is done."""
        plan = plan_rounds(self._tokens, self._examples, self._sample, rounds)
        batches = _batches(plan, min(_BATCH, 2 * len(self._tokens)))
        turns = [self._learners(batch) for batch in batches]
        enough = self._examples.total > 1000
        usual = self._examples.stretches() if enough else self._sample.stretches()
        spread = self._asked(usual[:12], every=True)[0].std(0, correction=0) + 1e-3
        # In a few rounds, the noise of long steps would not even out.
        rate = _POOLED_RATE if self._pooling else min(max(rounds / 100, _RATE), _MOST_RATE)
        rate *= spread_of(self._network.embedding.weight)
        adam, draw = _RowAdam(self._rows, rate, turns), random.Random(0)
        for done, (batch, turn) in enumerate(zip(batches, turns, strict=True), 1):
            if turn:
                rows = self._rows.clone().requires_grad_()
                adam.step(turn, torch.autograd.grad(self._loss(batch, rows, spread, draw), rows)[0])
            yield 0.9 * done / len(batches)
        if self._head is not None:
            self._set_outputs(self._head, usual, plan)
        yield 1.0

    def results(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each old matrix, with its new rows."""
        pairs = [(self._network.embedding.weight, self._rows)]
        if self._head is not None:
            pairs.append((self._head.weight, self._outputs))
            if self._head.bias is not None:
                pairs.append((self._head.bias[:, None], self._bias[:, None]))
        return [(_array(old), _array(new)) for old, new in pairs]

    @torch.no_grad()
    def score(self) -> Score | None:
        """On the held-out passages. A language model's loss is on the old token beside a new one;
        in a made-up passage, any token is due there as far as the old pieces lead to it."""
        pairs = []
        for batch in _batches(self.held_out, _BATCH):
            prompts = [self._comparer.prompt(p, [n % 2 or -1]) for n, p in enumerate(batch)]
            both = self._comparer.compare(prompts, self._rows, unknown=True)
            if self._head is None:
                pairs += [
                    [1.0, cosine] for cosine in both.cosines(self._pooling or "mean").tolist()
                ]
                continue
            old, new, codes, are_real = both.beside()
            losses = -self._head(torch.stack([old, new])).log_softmax(2)
            expected = (losses * (-losses[0]).exp()).sum(2)
            pairs += losses[:, range(len(codes)), codes].where(are_real, expected).T.tolist()
        measure = "cosine" if self._head is None else "loss"
        return Score(measure, *np.mean(pairs, axis=0).tolist()) if pairs else None

    def _learners(self, batch: Sequence[Passage]) -> list[int]:
        """A token without a teacher has only a language model's own loss to learn from."""
        numbers = {~code for passage in batch for code in passage.codes if code < 0}
        return sorted(n for n in numbers if self._tokens[n].has_teacher or self._head is not None)

    def _loss(
        self, batch: Sequence[Passage], rows: Tensor, spread: Tensor, draw: random.Random
    ) -> Tensor:
        def compare(prompts: Sequence[Prompt]) -> Comparison:
            return self._comparer.compare(prompts, rows, unknown=False)

        if self._pooling:
            alone = [
                Passage([code], 0, False) for code in sorted({p.codes[p.focus] for p in batch})
            ]
            inside, apart = (
                (1.001 - compare([*map(self._comparer.prompt, part)]).cosines(self._pooling)).sqrt()
                for part in (batch, alone)
            )
            return inside.sum() + _ALONE * apart.sum()
        both = compare([self._comparer.prompt(p, draw.choice([[-1], [1], [1], []])) for p in batch])
        loss = both.distance(spread)
        if self._head is not None:
            _, states, codes, are_real = both.beside()
            logits = self._head(states[are_real])
            loss += _OWN_LOSS * functional.cross_entropy(logits, codes[are_real], reduction="sum")
            if self._network.task == "masked" and self._outputs is self._rows:
                loss += _ECHO * self._echo(self._head, states.detach(), rows)
        return loss

    def _echo(self, head: torch.nn.Linear, states: Tensor, rows: Tensor) -> Tensor:
        """A row leaks into the states beside it. Being an output row too, it would be predicted
        there, so new tokens pay for any share beyond what they have in the corpus."""
        share = self._examples.counts.sum() / (self._examples.total + 1) + 0.005
        odds = (states @ rows.T + self._bias).logsumexp(1) - head(states).logsumexp(1)
        return functional.softplus(odds - math.log(share)).sum()

    @torch.no_grad()
    def _set_outputs(
        self, head: torch.nn.Linear, usual: Sequence[Passage], plan: Sequence[Passage]
    ) -> None:
        counts, total = self._rows.new_tensor(self._examples.counts), self._examples.total
        # Many stretches pay only where new tokens are a good part of them.
        wanted = 32 + int(400 * self._examples.counts.sum() / (total + 1))
        usual = usual[: min(wanted, 8 + _MAX_LOGITS // STRETCH // len(counts))]
        states, due = self._asked(usual)
        if not due:
            return
        outputs = Outputs(head, self._outputs, self._bias, states)
        outputs.level(counts, total)
        real = list({tuple(p.codes): p for p in plan if p.is_real}.values())
        more, also_due = self._asked(real[-min(_PLACED, 8 * len(usual)) :], around=True)
        if also_due:
            answers = [~code if code < 0 else -1 for code in due + also_due]
            outputs.place(more, torch.tensor(answers, device=more.device))
            outputs.level(counts, total)

    @torch.no_grad()
    def _asked(
        self, passages: Sequence[Passage], *, around: bool = False, every: bool = False
    ) -> tuple[Tensor, list[int]]:
        """The states that predict a token, or `every` one, and the codes that are due. A masked
        model is asked for the token that a passage is `around`, or else for each fifth."""
        found, due = [], list[int]()
        for batch in _batches(passages, _BATCH if around else _BATCH // 3):
            masked = [[0] if around else range(n % 5, STRETCH, 5) for n in range(len(batch))]
            prompts = list(map(self._comparer.prompt, batch, masked))
            states = self._network.states([prompt.codes for prompt in prompts], self._rows)
            for row, prompt in enumerate(prompts):
                found.append(
                    states[row, list(range(len(prompt.codes)) if every else prompt.answers)]
                )
                due += prompt.answers.values()
        return torch.cat(found) if found else self._rows[:0], due


class _RowAdam:
    """Each row has one step size, and counts its own steps: a rare token takes few."""

    def __init__(self, rows: Tensor, rate: float, turns: Sequence[Sequence[int]]) -> None:
        counted = Counter(number for turn in turns for number in turn)
        self._rows, self._mean = rows, torch.zeros_like(rows)
        self._due = rows.new_tensor([[counted[number]] for number in range(len(rows))])
        self._taken, self._square = torch.zeros_like(self._due), torch.zeros_like(self._due)
        self._rates = rate * (10 / self._due.clamp(min=10)).sqrt()

    def step(self, turn: list[int], gradients: Tensor) -> None:
        gradient = gradients[turn].nan_to_num(0, 0, 0)
        rate = self._rates[turn] * (1 - self._taken[turn] / self._due[turn])
        taken = self._taken[turn] = self._taken[turn] + 1
        mean = self._mean[turn] = self._mean[turn].lerp(gradient, 0.5)
        square = self._square[turn].lerp(gradient.square().mean(1, keepdim=True), 0.05)
        self._square[turn] = square
        size = (square / (1 - 0.95**taken)).sqrt() + 1e-6
        self._rows[turn] -= rate * mean / (1 - 0.5**taken) / size


def _held_out(examples: Examples, sample: SampleText, count: int) -> list[Passage]:
    """The corpus's, spread over the tokens; or if it has too few, passages that are made up."""
    draw = random.Random(0)
    numbers = draw.sample(range(count), count)
    layers = zip_longest(*(examples.around(number, held_out=True) for number in numbers))
    real = [passage for layer in layers for passage in layer if passage][:_MEASURED]
    return real if len(real) >= 8 else list(map(sample.around, (numbers * 24)[:_MEASURED]))


def _batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.cpu().numpy()
