"""Compiles every module in subword/_kernels. All other settings are in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("subword/_kernels")
# No -march=native and no -ffast-math: vector instructions are chosen at run time.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0"]
if "-fsanitize" in os.environ.get("CFLAGS", ""):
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

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            # Python checks every argument before a kernel sees it.
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
