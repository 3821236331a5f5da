"""The vector trainer's arithmetic in plain NumPy, and the loss that it descends."""

import numpy as np

GROUP, MAX_INPUTS, MAX_PUSH = 6, 16, 0.5


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def loss(vectors, outputs, targets):
    """Each vector should score high with `targets[0]`, and low with the noise words after it."""
    scores = vectors @ outputs[targets].T
    return -np.log(sigmoid(scores[:, 0])).sum() - np.log(sigmoid(-scores[:, 1:])).sum()


def word_vector(inputs, subwords, combine):
    total = inputs[subwords].sum(axis=0)
    return total / max(len(subwords), 1) if combine == "mean" else total


def cbow_weights(subword_lists, combine):
    """With means, a word weighs as much as it has subwords. With sums, all weigh the same."""
    weights = np.array([max(len(ids), 1) if combine == "mean" else 1 for ids in subword_lists])
    return weights / weights.sum()


def learn(vectors, words, outputs, targets, rate):
    """One step down the `loss` of `vectors[words]`, in place. Returns the loss before it.

    The order is the kernel's: the targets six at a time, all their scores first, and then the
    vectors two at a time. Any order is the same step, up to terms in the square of the rate.
    """
    total = 0.0
    for first in range(0, len(targets), GROUP):
        group = targets[first : first + GROUP]
        labels = np.arange(first, first + len(group)) == 0
        chances = sigmoid(vectors[words] @ outputs[group].T)
        total -= np.log(np.where(labels, chances, 1 - chances)).sum()
        steps = rate * (labels - chances)
        for i in range(0, len(words), 2):
            pair = slice(i, i + 2)
            before = vectors[words[pair]]
            for k, target in enumerate(group):
                np.add.at(vectors, words[pair], np.outer(steps[pair, k], outputs[target]))
                outputs[target] += steps[pair, k] @ before
    return total


def run_plan(inputs, outputs, subwords, targets, windows, rates, *, model, combine, window):
    """Train `inputs`, which has a row for every subword id, and `outputs`, in place.

    `targets[step]` is a word and its noise words, and `windows[step]` a range of steps, which may
    hold only the step itself. Returns the summed loss and the number of predictions.
    """
    words, total, predictions = targets[:, 0], 0.0, 0
    together = min(MAX_INPUTS, max(1, round(MAX_PUSH / rates[0])))
    # A word learns in `vectors` from its first step in a window, and its rows then get the change.
    vectors, gathered = np.zeros(outputs.shape), {}

    def scatter(word):
        change = vectors[word] - gathered.pop(word)
        for subword in subwords[word]:
            inputs[subword] += change if combine == "mean" else change / len(subwords[word])

    for step in range(-window, len(words) + window):
        if step + window < len(words):
            if (word := words[step + window]) in gathered:
                scatter(word)
            vectors[word] = gathered[word] = word_vector(inputs, subwords[word], combine)

        span = range(*windows[step]) if 0 <= step < len(words) else []
        context = [words[other] for other in span if other != step]
        if context and model == "cbow":
            mean = cbow_weights([subwords[word] for word in context], combine) @ vectors[context]
            moved = np.array([mean])
            total += learn(moved, [0], outputs, targets[step], rates[step])
            np.add.at(vectors, context, moved - mean)
            predictions += 1
        elif context:
            for first in range(0, len(context), together):
                some = context[first : first + together]
                total += learn(vectors, some, outputs, targets[step], rates[step])
            predictions += len(context)

        if step >= window:
            leaving, *staying = words[step - window : step + window + 1]
            if leaving not in staying:
                scatter(leaving)
    return total, predictions


def numerical_gradient(function, array, step=1e-6):
    """Central differences of `function()`, which reads `array`."""
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        value = array[index]
        array[index] = value + step
        above = function()
        array[index] = value - step
        below = function()
        array[index] = value
        gradient[index] = (above - below) / (2 * step)
    return gradient
