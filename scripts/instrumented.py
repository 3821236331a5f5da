"""Build the kernels with AddressSanitizer and UBSan, then run the tests or the fuzzer on them.

python scripts/instrumented.py sanitize [PYTEST ARGUMENTS]
python scripts/instrumented.py fuzz [LIBFUZZER ARGUMENTS]

It needs GCC on Linux. The build goes to .cache/instrumented, and leaves the usual one alone.
"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / ".cache" / "instrumented"
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
FUZZ_SECONDS = 120


def build() -> None:
    flags = {"CFLAGS": f"{SANITIZERS} -O1 -g1 -fwrapv", "LDFLAGS": SANITIZERS}
    places = ["--build-lib", BUILD / "lib", "--build-temp", BUILD / "temp"]
    command = [sys.executable, "setup.py", "--quiet", "build", *places]
    subprocess.run(command, cwd=ROOT, env=os.environ | flags, check=True)


def link_libfuzzer() -> str:
    """Loaded first, or AddressSanitizer's empty coverage hooks would take the place of its own."""
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "atheris"], check=True)
    archive = Path(sysconfig.get_path("platlib"), "libclang_rt.fuzzer_no_main.a")
    whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
    subprocess.run(["g++", "-shared", "-pthread", *whole, "-o", BUILD / "fuzzer.so"], check=True)
    return str(BUILD / "fuzzer.so")


def environment(first: list[str]) -> dict[str, str]:
    # Python itself is not instrumented, so the runtime has to be loaded before it. It looks for
    # C++'s exception functions at once, which the oracles use later.
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    return os.environ | {
        "LD_PRELOAD": " ".join(first + libraries),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:verify_asan_link_order=0",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": f"{BUILD / 'lib'}:{ROOT}",
        "PYTHONSAFEPATH": "1",
    }


def main(job: str, *arguments: str) -> int:
    build()
    first = []
    if job == "sanitize":
        # Captured at Python's level, a sanitizer's report still reaches the terminal.
        command = ["-m", "pytest", "-o", "pythonpath=", "--capture=sys", *arguments]
    else:
        first = [link_libfuzzer()]
        limits = [f"-max_total_time={FUZZ_SECONDS}", "-timeout=20", f"-artifact_prefix={BUILD}/"]
        command = ["-m", "tests.fuzzing", BUILD / "corpus", *limits, *arguments]
    return subprocess.call([sys.executable, *command], cwd=ROOT, env=environment(first))


if __name__ == "__main__":
    if sys.argv[1:2] not in (["sanitize"], ["fuzz"]):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
