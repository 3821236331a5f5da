"""The Triton kernel: in the interpreter, through the compiler, and on a card if there is one."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.devices import needs_cuda

pytestmark = pytest.mark.skipif(find_spec("triton") is None, reason="needs Triton")

SHAPES = [
    {"cbow": False, "dim": 100, "window": 5, "pool": 96},
    {"cbow": True, "dim": 100, "window": 5, "pool": 64},
    {"cbow": False, "dim": 3, "window": 1},
    {"cbow": True, "dim": 16, "window": 16},
]
# Of an H100, for one block of threads.
SHARED_BYTES = 227 * 1024


def check(name, shapes, **environment):
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("fused_checks.py"), name, json.dumps(shapes)],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[3]), **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_interpreted_kernel_gives_the_plain_step():
    assert check("compare", SHAPES, TRITON_INTERPRET="1") == pytest.approx([0] * 4, abs=1e-4)


def test_the_kernel_compiles_for_sm90(tmp_path):
    for kernel in check(
        "compile", SHAPES[:2], TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(tmp_path)
    ):
        assert kernel["targets_sm90"]
        assert kernel["machine_code_bytes"] > 0
        assert kernel["shared_bytes"] <= SHARED_BYTES


@needs_cuda
def test_the_kernel_gives_the_plain_step_on_a_card():
    shapes = [shape | {"device": "cuda", "tokens": 5000} for shape in SHAPES]
    # A card multiplies matrices in TF32, which keeps about three digits.
    assert check("compare", shapes, TRITON_INTERPRET="0") == pytest.approx([0] * 4, abs=1e-2)
