"""The peers' Python environments, under .cache/, so that none touches the tests' own."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpora import CACHE, Unavailable


@dataclass(frozen=True)
class Environment:
    name: str
    #: As pip takes them.
    requirements: tuple[str, ...]

    def python(self) -> Path:
        """Its interpreter. The first call, or a change of requirements, installs them."""
        folder = CACHE / "environments" / self.name
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        stamp, wanted = folder / "requirements.txt", "\n".join(self.requirements)
        if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
            print(f"Installing {', '.join(self.requirements)}", file=sys.stderr)
            self._run([sys.executable, "-m", "venv", "--clear", str(folder)])
            # pip's cache may hold the fastText that `make test` built without optimisation.
            install = [str(python), "-m", "pip", "install", "--quiet", "--no-cache-dir"]
            self._run([*install, *self.requirements])
            stamp.write_text(wanted)
        return python

    def _run(self, command: list[str]) -> None:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise Unavailable(f"can't set up {self.name}: {last_line(done.stderr)}")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
