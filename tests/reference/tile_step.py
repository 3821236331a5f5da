"""The tensor trainer's step, one prediction at a time, and small random problems to try it on."""

import numpy as np


def tile_step(model, tiles, rate):
    """The new input and output matrices, and the loss. Every score is taken before any update."""
    inputs, outputs = model.inputs.cpu().double().numpy(), model.outputs.cpu().double().numpy()
    new_inputs, new_outputs, loss = inputs.copy(), outputs.copy(), 0.0
    offsets, rows, weights = model.offsets.tolist(), model.rows.tolist(), model.weights.tolist()

    def entries(word):
        return range(offsets[word], offsets[word + 1])

    def predict(sources, target, noise):
        nonlocal loss
        shares = [float(model.shares[word]) for word in sources]
        vectors = [sum(weights[e] * inputs[rows[e]] for e in entries(word)) for word in sources]
        hidden = np.average(vectors, axis=0, weights=shares)
        gradient = np.zeros_like(hidden)
        noise_weight = model.negatives / len(noise)
        for word, label, weight in [(target, 1, 1.0), *((word, 0, noise_weight) for word in noise)]:
            chance = 1 / (1 + np.exp(-outputs[word] @ hidden))
            loss -= weight * np.log(chance if label else 1 - chance)
            error = weight * (label - chance)
            gradient += error * outputs[word]
            new_outputs[word] += min(rate, float(model.output_ceilings[word])) * error * hidden
        for word in sources:
            for row in (rows[entry] for entry in entries(word)):
                row_rate = min(rate, float(model.input_ceilings[row]))
                new_inputs[row] += row_rate * float(model.gains[word]) * gradient

    columns = (tiles.words, tiles.first, tiles.stop, tiles.noise)
    for words, firsts, stops, noise in zip(*(column.tolist() for column in columns), strict=True):
        for own, (first, stop) in enumerate(zip(firsts, stops, strict=True), tiles.window):
            contexts = [words[place] for place in range(first, stop) if place != own]
            if not model.cbow:
                for context in contexts:
                    predict([words[own]], context, noise)
            elif contexts:
                predict(contexts, words[own], noise)
    return new_inputs, new_outputs, loss


def random_problem(*, cbow, dim=10, window=3, tokens=70, pool=32, device="cpu", seed=0):
    """A DeviceModel and its Tiles. Words and rows are few, so updates collide all the time."""
    import torch

    from subword.torch.training.step import DeviceModel
    from subword.torch.training.tiles import TileSampler

    random, words, rows = np.random.default_rng(seed), 12, 20
    lengths = random.integers(1, 5, words)

    def tensor(values, dtype=torch.float32):
        return torch.tensor(values, dtype=dtype, device=device)

    model = DeviceModel(
        inputs=tensor(random.normal(0, 0.4, (rows, dim))),
        outputs=tensor(random.normal(0, 2 / dim**0.5, (words, dim))),
        offsets=tensor([0, *lengths.cumsum()], torch.int64),
        rows=tensor(random.integers(0, rows, lengths.sum()), torch.int32),
        weights=tensor(random.uniform(0.2, 1, lengths.sum())),
        gains=tensor(random.uniform(0.2, 1, words)),
        shares=tensor(random.uniform(1, 5, words)),
        input_ceilings=tensor(random.uniform(0, 0.1, rows)),
        output_ceilings=tensor(random.uniform(0, 0.1, words)),
        cbow=cbow,
        negatives=3,
    )
    alias = tensor(np.arange(words), torch.int32)
    sampler = TileSampler(tensor([0.9] * words), tensor([1.0] * words), alias, window, pool)
    ids = tensor(random.integers(0, words, tokens), torch.int32)
    offsets = tensor([0, 1, 9, tokens], torch.int64)
    tiles = sampler.draw(ids, offsets, torch.Generator(device).manual_seed(seed), 1)
    # The tiles that follow the text are empty, and one of those is enough.
    return model, tiles[: 2 + tokens // tiles.first.shape[1]]
