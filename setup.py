"""Finds the packages, and compiles every module in subword/_kernels."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

KERNELS = Path("subword/_kernels")
HEADERS = sorted(KERNELS.rglob("*.h"))
CORES = min(os.cpu_count() or 1, 16)
# No -march=native and no -ffast-math: vector instructions are chosen at run time.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0"]
# A build for debugging keeps its own flags.
if any(flag in os.environ.get("CFLAGS", "") for flag in ("-O0", "-fsanitize")):
    FLAGS = []

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=sorted({header.parent.as_posix() for header in HEADERS}),
        depends=[header.as_posix() for header in HEADERS],
        extra_compile_args=FLAGS,
    )
    for source in sorted(KERNELS.rglob("*.py"))
    if source.stem != "__init__"
]

# Where processes are spawned, each of Cython's workers imports this file.
if __name__ == "__main__":
    packages = find_packages(include=["subword*"])
    packages += [f"subword.{name}" for name in find_packages(include=["cli*", "data"])]
    setup(
        packages=packages,
        ext_modules=cythonize(
            extensions,
            build_dir="build/cython",
            nthreads=CORES,
            compiler_directives={
                "language_level": 3,
                "infer_types": True,
                # Python checks every argument before a kernel sees it.
                "boundscheck": False,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
            },
        ),
        options={"build_ext": {"parallel": CORES}},
    )
