"""Install the package as users would, outside the checkout and with no extras, and run the demo.

python scripts/try_install.py [wheel] [sdist] [git] [--python PATH] [--lowest]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("wheel", "sdist", "git")
STRAYS = "import importlib.util as u; assert not any(map(u.find_spec, ['cli', 'data', 'torch']))"


def run(*command: object, cwd: Path) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, check=True)


def lowest_dependencies() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [requirement.replace(">=", "==") for requirement in project["dependencies"]]


def try_install(source: str, python: str, pins: list[str], scratch: Path) -> None:
    run(python, "-m", "venv", "env", cwd=scratch)
    programs = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = (programs / "python", "-m", "pip", "--quiet")
    target: object = f"git+{ROOT.as_uri()}"
    if source != "git":
        build = (sys.executable, "-m", "build", "--quiet", "--sdist", "--outdir", scratch, ROOT)
        run(*build, cwd=scratch)
        (target,) = scratch.glob("*.tar.gz")
    if source == "wheel":
        # From the sdist, which shows that it holds every file that a build needs.
        run(*pip, "wheel", "--no-deps", target, cwd=scratch)
        (target,) = scratch.glob("*.whl")
    run(*pip, "install", target, *pins, cwd=scratch)
    run(programs / "python", "-c", STRAYS, cwd=scratch)
    run(programs / "subword", "demo", cwd=scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", help=f"any of {', '.join(SOURCES)}; all by default")
    parser.add_argument("--python", default=sys.executable, help="the Python to install under")
    parser.add_argument("--lowest", action="store_true", help="the oldest dependencies declared")
    arguments = parser.parse_args()
    if not set(arguments.sources) <= set(SOURCES):
        parser.error(f"a source is one of {', '.join(SOURCES)}")
    pins = lowest_dependencies() if arguments.lowest else []
    for source in arguments.sources or SOURCES:
        with tempfile.TemporaryDirectory() as scratch:
            try_install(source, arguments.python, pins, Path(scratch))
        print(f"The {source} install works.")


if __name__ == "__main__":
    main()
