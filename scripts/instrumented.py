"""Build the kernels with sanitizers, then run the tests or the fuzzer on them.

python scripts/instrumented.py sanitize [PYTEST ARGUMENTS]
python scripts/instrumented.py fuzz [LIBFUZZER ARGUMENTS]
python scripts/instrumented.py race [PYTEST OPTIONS]

The first two use AddressSanitizer and UBSan. `race` uses ThreadSanitizer, on each test that has
"thread" in its name. It needs GCC on Linux. The builds go to .cache/, apart from the usual one.
"""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / ".cache" / "instrumented"
RACE_BUILD = ROOT / ".cache" / "race"
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
FUZZ_SECONDS = 120
# Captured at Python's level, a sanitizer's report still reaches the terminal.
PYTEST = ["-m", "pytest", "-o", "pythonpath=", "--capture=sys"]
# Threads that train vectors write to the same rows with no lock, by design.
MEANT_RACES = "race:vector_steps\n"


def build(folder: Path, sanitizers: str) -> None:
    flags = {"CFLAGS": f"{sanitizers} -O1 -g1 -fwrapv", "LDFLAGS": sanitizers}
    places = ["--build-lib", folder / "lib", "--build-temp", folder / "temp"]
    command = [sys.executable, "setup.py", "--quiet", "build", *places]
    subprocess.run(command, cwd=ROOT, env=os.environ | flags, check=True)


def link_libfuzzer() -> str:
    """Loaded first, or AddressSanitizer's empty coverage hooks would take the place of its own."""
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "atheris"], check=True)
    archive = Path(sysconfig.get_path("platlib"), "libclang_rt.fuzzer_no_main.a")
    whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
    subprocess.run(["g++", "-shared", "-pthread", *whole, "-o", BUILD / "fuzzer.so"], check=True)
    return str(BUILD / "fuzzer.so")


def environment(folder: Path, runtime: str, first: list[str]) -> dict[str, str]:
    # Python itself is not instrumented, so the runtime has to be loaded before it. It looks for
    # C++'s exception functions at once, which the oracles use later.
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in (runtime, "libstdc++.so")
    ]
    return os.environ | {
        "LD_PRELOAD": " ".join(first + libraries),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:verify_asan_link_order=0",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": f"{folder / 'lib'}:{ROOT}",
        "PYTHONSAFEPATH": "1",
    }


def find_races(*arguments: str) -> int:
    build(RACE_BUILD, "-fsanitize=thread")
    (meant := RACE_BUILD / "meant.txt").write_text(MEANT_RACES)
    settings = environment(RACE_BUILD, "libtsan.so", []) | {
        "TSAN_OPTIONS": f"suppressions='{meant}':halt_on_error=1:die_after_fork=0",
        # Its threads wait for each other in ways that the sanitizer can't see.
        "OPENBLAS_NUM_THREADS": "1",
        "SUBWORD_TEST_EXAMPLES": "3",
        # The interpreter's own small objects need no watching, which would only slow it.
        "PYTHONMALLOC": "pymalloc",
    }
    # Only these are collected, since importing every oracle under the sanitizer takes minutes.
    files = [
        path
        for path in sorted(ROOT.glob("tests/**/test_*.py"))
        if "thread" in path.name or re.search(rb"def test_\w*thread", path.read_bytes())
    ]
    command = [*PYTEST, "-k", "thread and not harness", *files, *arguments]
    return subprocess.call([sys.executable, *command], cwd=ROOT, env=settings)


def main(job: str, *arguments: str) -> int:
    if job == "race":
        return find_races(*arguments)
    build(BUILD, SANITIZERS)
    first = []
    if job == "sanitize":
        command = [*PYTEST, *arguments]
    else:
        first = [link_libfuzzer()]
        limits = [f"-max_total_time={FUZZ_SECONDS}", "-timeout=20", f"-artifact_prefix={BUILD}/"]
        command = ["-m", "tests.fuzzing", BUILD / "corpus", *limits, *arguments]
    settings = environment(BUILD, "libasan.so", first)
    return subprocess.call([sys.executable, *command], cwd=ROOT, env=settings)


if __name__ == "__main__":
    if sys.argv[1:2] not in (["sanitize"], ["fuzz"], ["race"]):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
