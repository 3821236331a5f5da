"""The devices that a test runs on. Without PyTorch, a module that imports this one is skipped."""

import pytest

torch = pytest.importorskip("torch")

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]
