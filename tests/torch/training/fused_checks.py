"""Checks on the fused kernel that need no card. `test_fused.py` runs each in its own process,
since Triton decides as it is imported whether to interpret or to compile."""

import copy
import json
import sys

import torch

from subword.torch.training import fused
from subword.torch.training.step import plain_step
from tests.reference.tile_step import random_problem


def largest_error(*, device="cpu", **shape):
    """Between the two steps, as a part of the largest update, and between their losses."""
    model, tiles = random_problem(device=device, **shape)
    result, twin = copy.deepcopy(model), copy.deepcopy(model)
    loss = fused.fused_step(model, tiles, 0.05, into=result)
    expected = plain_step(twin, tiles, 0.05)
    errors = [abs(loss / expected - 1)]
    for name in ("inputs", "outputs"):
        ours, plain, before = (getattr(each, name) for each in (result, twin, model))
        errors.append((ours - plain).abs().max() / (plain - before).abs().max())
    return float(torch.stack(errors).max())


def compile_for_sm90(**shape):
    import triton
    from triton.backends.compiler import GPUTarget

    model, tiles = random_problem(**shape)
    arguments, constants = fused.kernel_arguments(model, model, tiles, 0.05, torch.empty(1))
    pointers = {torch.float32: "*fp32", torch.int32: "*i32", torch.int64: "*i64"}
    signature = {
        name: pointers[value.dtype] if torch.is_tensor(value) else "fp32"
        for name, value in arguments.items()
    }
    signature |= dict.fromkeys(constants, "constexpr")
    # PyTorch aligns its tensors, and a launch tells the compiler so.
    aligned = {
        (fused.train_tile.arg_names.index(name),): [["tt.divisibility", 16]]
        for name in ("inputs", "outputs", "new_inputs", "new_outputs")
    }
    source = triton.compiler.ASTSource(fused.train_tile, signature, constants, aligned)
    kernel = triton.compile(source, GPUTarget("cuda", 90, 32), fused.LAUNCH_OPTIONS)
    return {
        "machine_code_bytes": len(kernel.asm["cubin"]),
        "shared_bytes": kernel.metadata.shared,
        "targets_sm90": ".target sm_90" in kernel.asm["ptx"],
    }


if __name__ == "__main__":
    check = {"compare": largest_error, "compile": compile_for_sm90}[sys.argv[1]]
    print(json.dumps([check(**shape) for shape in json.loads(sys.argv[2])]))
