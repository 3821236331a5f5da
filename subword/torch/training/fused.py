"""The step of `step.py` as one Triton kernel: gather and sum, dot products, sigmoid, scatter.

A program takes one tile. Programs add to the matrices atomically and without waiting for each
other, so a tile may already see the updates of others in its step.
"""

# Triton reads a kernel's annotations as its own types, so those have none of Python's.
# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator"

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from subword.errors import DeviceError, SettingError
from subword.torch.training.step import DeviceModel
from subword.torch.training.tiles import NOISE_BLOCK, Tiles

LAUNCH_OPTIONS = {"num_warps": 8, "num_stages": 1, "enable_fp_fusion": True}
# What fits in the shared memory of an sm_90 card.
_MAX_DIM_BY_SPAN = {32: 512, 64: 128}


def fused_step(
    model: DeviceModel, tiles: Tiles, rate: float, *, into: DeviceModel | None = None
) -> Tensor:
    """`plain_step`, in one launch.

    With `into`, the updates go to that model's matrices instead. No score then depends on the
    order of the programs, so the result can be compared with the plain step's.
    """
    span, dim = tiles.words.shape[1], model.inputs.shape[1]
    if dim > _MAX_DIM_BY_SPAN.get(span, 0):
        raise SettingError(
            "backend='triton' takes dim up to 512 with a window up to 8, or dim up to 128 with a "
            "window up to 16; use backend='torch'"
        )
    losses = torch.empty(len(tiles), device=model.inputs.device)
    arguments, constants = kernel_arguments(model, into or model, tiles, rate, losses)
    try:
        with torch.cuda.device_of(losses):
            train_tile[(len(tiles),)](**arguments, **constants, **LAUNCH_OPTIONS)
    except triton.OutOfResources as error:
        raise DeviceError(
            f"this card has too little {error.name} for backend='triton' with dim={dim}; "
            "use backend='torch'"
        ) from error
    return losses.sum()


def kernel_arguments(
    model: DeviceModel, into: DeviceModel, tiles: Tiles, rate: float, losses: Tensor
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those given at each launch, and those that the kernel is compiled for."""
    tensors = {name: value for name, value in vars(model).items() if isinstance(value, Tensor)}
    tensors |= {name: value.contiguous() for name, value in vars(tiles).items()}
    dim, pool = model.inputs.shape[1], tiles.noise.shape[1]
    constants = {
        "DIM": dim,
        "WIDTH": max(16, triton.next_power_of_2(dim)),
        "SPAN": tiles.words.shape[1],
        "WINDOW": tiles.window,
        "POOL": pool,
        "BLOCK": NOISE_BLOCK,
        "CBOW": model.cbow,
    }
    tensors |= {"new_inputs": into.inputs, "new_outputs": into.outputs, "losses": losses}
    return {**tensors, "rate": rate, "noise_weight": model.negatives / pool}, constants


@triton.jit
def train_tile(
    inputs,
    outputs,
    new_inputs,
    new_outputs,
    offsets,
    rows,
    weights,
    gains,
    shares,
    input_ceilings,
    output_ceilings,
    words,
    first,
    stop,
    noise,
    losses,
    rate,
    noise_weight,
    DIM: tl.constexpr,
    WIDTH: tl.constexpr,
    SPAN: tl.constexpr,
    WINDOW: tl.constexpr,
    POOL: tl.constexpr,
    BLOCK: tl.constexpr,
    CBOW: tl.constexpr,
):
    tile = tl.program_id(0).to(tl.int64)
    places = tl.arange(0, SPAN)
    columns = tl.arange(0, WIDTH)[None, :]
    word = tl.load(words + tile * SPAN + places).to(tl.int64)

    # The places at either end get an empty window, so that every matrix can be SPAN rows tall.
    is_centre = (places >= WINDOW) & (places < SPAN - WINDOW)
    centre = tile * (SPAN - 2 * WINDOW) + places - WINDOW
    low = tl.load(first + centre, is_centre, 0)[:, None]
    high = tl.load(stop + centre, is_centre, 0)[:, None]
    is_own = places[:, None] == places[None, :]
    pairs = ((low <= places[None, :]) & (places[None, :] < high) & ~is_own).to(tl.float32)
    is_input = tl.max(pairs, 0 if CBOW else 1) > 0

    start = tl.load(offsets + word)
    length = tl.where(is_input, tl.load(offsets + word + 1) - start, 0).to(tl.int32)
    longest = tl.max(length, 0)
    hidden = tl.zeros((SPAN, WIDTH), tl.float32)
    for entry in range(longest):
        present = entry < length
        row = tl.load(rows + start + entry, present, 0).to(tl.int64)
        weight = tl.load(weights + start + entry, present, 0.0)
        where = inputs + row[:, None] * DIM + columns
        hidden += weight[:, None] * tl.load(where, present[:, None] & (columns < DIM), 0.0)

    if CBOW:
        mix = pairs * tl.load(shares + word)[None, :]
        hidden = tl.dot(mix, hidden) / tl.maximum(tl.sum(mix, 1), 1e-30)[:, None]
        positive = tl.where(is_own, tl.max(pairs, 1)[:, None], 0.0)
    else:
        positive = pairs
    negative = tl.sum(positive, 1)[:, None] * noise_weight

    gradient, loss = _learn(
        outputs, new_outputs, output_ceilings, word, hidden, positive, rate, 1, DIM, WIDTH
    )
    for block in range(0, POOL, BLOCK):
        drawn = tl.load(noise + tile * POOL + block + tl.arange(0, BLOCK)).to(tl.int64)
        part, cost = _learn(
            outputs, new_outputs, output_ceilings, drawn, hidden, negative, rate, 0, DIM, WIDTH
        )
        gradient += part
        loss += cost
    tl.store(losses + tile, loss)

    if CBOW:
        gradient = tl.dot(tl.trans(pairs), gradient)
    gradient *= tl.load(gains + word)[:, None]
    for entry in range(longest):
        present = entry < length
        row = tl.load(rows + start + entry, present, 0).to(tl.int64)
        update = gradient * tl.minimum(tl.load(input_ceilings + row), rate)[:, None]
        where = new_inputs + row[:, None] * DIM + columns
        tl.atomic_add(where, update, present[:, None] & (columns < DIM), sem="relaxed")


@triton.jit
def _learn(
    outputs,
    new_outputs,
    ceilings,
    targets,
    hidden,
    weights,
    rate,
    LABEL: tl.constexpr,
    DIM: tl.constexpr,
    WIDTH: tl.constexpr,
):
    """Update the targets' rows. Returns the gradient of `hidden`, and the loss."""
    columns = tl.arange(0, WIDTH)[None, :]
    cells = targets[:, None] * DIM + columns
    vectors = tl.load(outputs + cells, columns < DIM, 0.0)
    scores = tl.dot(hidden, tl.trans(vectors))
    errors = weights * (LABEL - tl.sigmoid(scores))
    rates = tl.minimum(tl.load(ceilings + targets), rate)
    update = tl.dot(tl.trans(errors), hidden) * rates[:, None]
    tl.atomic_add(new_outputs + cells, update, columns < DIM, sem="relaxed")
    wrongness = scores * (1 - 2 * LABEL)
    losses = tl.maximum(wrongness, 0.0) + tl.log(1 + tl.exp(-tl.abs(wrongness)))
    return tl.dot(errors, vectors), tl.sum(weights * losses)
