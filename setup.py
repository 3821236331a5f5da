"""Compiles every module in subword/_kernels. All other settings are in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("subword/_kernels")
CORES = min(os.cpu_count() or 1, 16)
# No -march=native and no -ffast-math: vector instructions are chosen at run time.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0"]
# A build for debugging keeps its own flags.
if any(flag in os.environ.get("CFLAGS", "") for flag in ("-O0", "-fsanitize")):
    FLAGS = []

extensions = [
    Extension(
        f"subword._kernels.{source.stem}",
        [source.as_posix()],
        include_dirs=[KERNELS.as_posix()],
        depends=[header.as_posix() for header in KERNELS.glob("*.h")],
        extra_compile_args=FLAGS,
    )
    for source in sorted(KERNELS.glob("*.py"))
    if source.stem != "__init__"
]

# Where processes are spawned, each of Cython's workers imports this file.
if __name__ == "__main__":
    setup(
        ext_modules=cythonize(
            extensions,
            build_dir="build/cython",
            nthreads=CORES,
            compiler_directives={
                "language_level": 3,
                # Python checks every argument before a kernel sees it.
                "boundscheck": False,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
            },
        ),
        options={"build_ext": {"parallel": CORES}},
    )
