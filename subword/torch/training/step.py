"""One training step over a batch of tiles, in plain tensor operations."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, embedding, embedding_bag

from subword.torch.training.tiles import Tiles


@dataclass(frozen=True, eq=False)
class DeviceModel:
    """The two matrices, which a step changes in place, and how words are made of rows."""

    inputs: Tensor
    outputs: Tensor
    #: A word's vector is the sum of `weights * inputs[rows]` from its offset up to the next.
    offsets: Tensor
    rows: Tensor
    weights: Tensor
    #: By word: the part of its gradient that each of its rows gets, and its say in CBOW's mean.
    gains: Tensor
    shares: Tensor
    #: By row: the highest learning rate that it can bear, for all the updates it gets in a step.
    input_ceilings: Tensor
    output_ceilings: Tensor
    cbow: bool
    negatives: int


def plain_step(model: DeviceModel, tiles: Tiles, rate: float) -> Tensor:
    """Score every tile, then add all the updates. Returns the summed loss, on the device."""
    span, window = tiles.words.shape[1], tiles.window
    places = torch.arange(span, device=tiles.words.device)
    middle = slice(window, span - window)
    # pairs[tile, centre, place] is 1 where the word at that place is a context of the centre.
    pairs = (tiles.first[..., None] <= places) & (places < tiles.stop[..., None])
    pairs = (pairs & (places != places[middle, None])).float()

    if model.cbow:
        bags, targets = _Bags(model, tiles.words), tiles.words[:, middle]
        mix = pairs * model.shares[tiles.words][:, None, :]
        hidden = mix @ bags.vectors() / mix.sum(2, keepdim=True).clamp(min=1e-30)
        positive = torch.diag_embed(pairs.amax(2))
    else:
        bags, targets = _Bags(model, tiles.words[:, middle]), tiles.words
        hidden, positive = bags.vectors(), pairs

    pool = tiles.noise.shape[1]
    negative = positive.sum(2, keepdim=True) * (model.negatives / pool)
    weights = torch.cat([positive, negative.expand(-1, -1, pool)], dim=2)
    labels = (torch.arange(weights.shape[2], device=places.device) < targets.shape[1]).float()
    words = torch.cat([targets, tiles.noise], dim=1).long()
    outputs = embedding(words, model.outputs)
    scores = hidden @ outputs.mT
    errors = weights * (labels - scores.sigmoid())

    gradients = errors @ outputs
    bags.add(pairs.mT @ gradients if model.cbow else gradients, rate)
    errors *= model.output_ceilings[words].clamp(max=rate)[:, None, :]
    model.outputs.index_add_(0, words.flatten(), (errors.mT @ hidden).flatten(0, 1))
    return binary_cross_entropy_with_logits(
        scores, labels.expand_as(scores), weights, reduction="sum"
    )


class _Bags:
    """The rows of some words. A word that occurs many times is gathered and scattered once."""

    def __init__(self, model: DeviceModel, words: Tensor) -> None:
        self._model = model
        self._words, self._occurrences = torch.unique(words, return_inverse=True)
        first = model.offsets[self._words]
        lengths = model.offsets[self._words + 1] - first
        self._starts = lengths.cumsum(0) - lengths
        self._owners = torch.repeat_interleave(lengths)
        entries = torch.arange(len(self._owners), device=words.device)
        entries += (first - self._starts)[self._owners]
        self._rows, self._weights = model.rows[entries].long(), model.weights[entries]

    def vectors(self) -> Tensor:
        sums = embedding_bag(
            self._rows,
            self._model.inputs,
            self._starts,
            mode="sum",
            per_sample_weights=self._weights,
        )
        return embedding(self._occurrences, sums)

    def add(self, gradients: Tensor, rate: float) -> None:
        model = self._model
        by_word = gradients.new_zeros(len(self._words), gradients.shape[2])
        by_word.index_add_(0, self._occurrences.flatten(), gradients.flatten(0, 1))
        by_word *= model.gains[self._words, None]
        updates = embedding(self._owners, by_word)
        updates *= model.input_ceilings[self._rows, None].clamp(max=rate)
        model.inputs.index_add_(0, self._rows, updates)
