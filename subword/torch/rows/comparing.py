"""Gives a model each passage twice, with the old pieces and with the new rows, and compares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from subword.tokenizers.base import Tokenizer
from subword.torch.rows.network import Network
from subword.torch.rows.passages import NewToken, Passage

#: The weight of the state that tells what comes beside a new token, where others have 1.
_BESIDE = 4.0


@dataclass(frozen=True)
class Prompt:
    """A passage as the model gets it."""

    codes: list[int]
    focus: int
    #: By place, the code that the model should predict there.
    answers: dict[int, int]
    is_real: bool


@dataclass(frozen=True)
class Comparison:
    """The last states, by prompt and place. `starts` says where each token's old pieces begin."""

    prompts: Sequence[Prompt]
    old: Tensor
    new: Tensor
    starts: list[list[int]]
    task: str

    def distance(self, spread: Tensor) -> Tensor:
        rows, places, theirs, weights = zip(*self._pairs(), strict=True)
        errors = ((self.new[rows, places] - self.old[rows, theirs]) / spread).square().mean(1)
        return errors @ errors.new_tensor(weights)

    def cosines(self, pooling: str) -> Tensor:
        """Of each passage's two vectors, which are its "first", "last" or "mean" state."""
        return functional.cosine_similarity(
            _pooled(self.old, [start[-1] for start in self.starts], pooling),
            _pooled(self.new, [len(prompt.codes) for prompt in self.prompts], pooling),
        )

    def beside(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Where an old token is due beside a new one: the old state, the new state, that token,
        and whether the passage is real."""
        found = [
            (row, place, self.starts[row][place + 1] - 1, code, prompt.is_real)
            for row, prompt in enumerate(self.prompts)
            for place, code in prompt.answers.items()
            if code >= 0 and (self.task != "causal" or prompt.codes[place] < 0)
        ]
        table = torch.tensor(found, dtype=torch.long, device=self.new.device).reshape(-1, 5)
        rows, places, theirs, codes, are_real = table.T
        return self.old[rows, theirs], self.new[rows, places], codes, are_real.bool()

    def _pairs(self) -> Iterator[tuple[int, int, int, float]]:
        """The prompt, a place in it, the place among the old pieces that matches, and a weight."""
        for row, prompt in enumerate(self.prompts):
            for place, (start, end) in enumerate(pairwise(self.starts[row])):
                is_new = prompt.codes[place] < 0
                if start == end:
                    continue
                if self.task == "causal":
                    yield row, place, end - 1, _BESIDE if is_new else 1.0
                # A tagger labels a word's first piece. In others, that state is not the word's.
                elif place in prompt.answers or (is_new and self.task == "tagger"):
                    yield row, place, start, _BESIDE
                else:
                    yield row, place, start, float(not is_new)


class Comparer:
    def __init__(self, network: Network, old: Tokenizer, tokens: Sequence[NewToken]) -> None:
        self._network, self._tokens, self._space = network, tokens, old.encode(" ")
        self._before, self._after = old.template.around_text()
        if network.task == "causal":
            self._after = []
        self._room = max(network.length - len(self._before) - len(self._after), 1)
        mask = old.template.roles_in(old.vocab).get("mask") if network.task == "masked" else None
        self._mask = None if mask is None else old.vocab[mask]
        #: Whether the prompts have answers.
        self.predicts = network.head is not None and (network.task == "causal" or mask is not None)

    def prompt(self, passage: Passage, masked: Sequence[int] = ()) -> Prompt:
        """A masked model is asked for the tokens that are `masked`, counted from the focus."""
        inner, focus = passage.codes, passage.focus
        while len(inner) > 1 and sum(map(len, self._spelled(inner, True))) > self._room:
            inner, focus = (
                (inner[1:], focus - 1) if 2 * focus >= len(inner) else (inner[:-1], focus)
            )
        codes, first, answers = [*self._before, *inner, *self._after], len(self._before), {}
        if self._network.task == "causal":
            answers = dict(enumerate(codes[1:]))
        elif self._mask is not None:
            places = (first + focus + side for side in masked if 0 <= focus + side < len(inner))
            answers = {place: codes[place] for place in places}
            codes = [self._mask if place in answers else code for place, code in enumerate(codes)]
        return Prompt(codes, first + focus, answers, passage.is_real)

    def compare(self, prompts: Sequence[Prompt], rows: Tensor, *, unknown: bool) -> Comparison:
        """A token without a teacher is read from its new row both times, unless `unknown`."""
        spelled = [self._spelled(prompt.codes, unknown) for prompt in prompts]
        old = self._old_states([[c for token in tokens for c in token] for tokens in spelled], rows)
        new = self._network.states([prompt.codes for prompt in prompts], rows)
        starts = [[0, *accumulate(map(len, tokens))] for tokens in spelled]
        return Comparison(prompts, old, new, starts, self._network.task)

    @torch.no_grad()
    def _old_states(self, texts: Sequence[list[int]], rows: Tensor) -> Tensor:
        """In bytes, passages differ much in length, so those that are alike go together."""
        order, states = sorted(range(len(texts)), key=lambda n: len(texts[n])), dict[int, Tensor]()
        for group in (order[first : first + 12] for first in range(0, len(order), 12)):
            found = self._network.states([texts[n] for n in group], rows)
            states |= dict(zip(group, found, strict=True))
        return pad_sequence([states[n] for n in range(len(texts))], batch_first=True)

    def _spelled(self, codes: Sequence[int], unknown: bool) -> list[list[int]]:
        spelled: list[list[int]] = []
        for code in codes:
            pieces = [code]
            if code < 0 and ((token := self._tokens[~code]).has_teacher or unknown):
                pieces = token.pieces or pieces
                if token.with_space and spelled[-1:] == [self._space]:
                    spelled[-1], pieces = [], token.with_space
            spelled.append(pieces[: self._room])
        return spelled


def _pooled(states: Tensor, lengths: Sequence[int], pooling: str) -> Tensor:
    places = torch.arange(states.shape[1], device=states.device)
    ends = places.new_tensor(lengths)[:, None]
    taken = {"first": places[None] == 0, "last": places == ends - 1, "mean": places < ends}
    return (states * taken[pooling][..., None]).sum(1)
