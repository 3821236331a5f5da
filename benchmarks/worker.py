"""One run of one contender, in a process of its own. It needs only the standard library."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

Details = dict[str, Any]


class Clock:
    """`with clock:` marks what is timed. Peak memory is read as the block ends."""

    def __init__(self) -> None:
        self.seconds = 0.0
        #: Processor time: that of all threads, and that of the one that made the call.
        self.busy_seconds = self.own_seconds = 0.0
        self.peak_bytes = 0

    def __enter__(self) -> None:
        self._busy, self._own = time.process_time(), time.thread_time()
        self._start = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter() - self._start
        self.own_seconds += time.thread_time() - self._own
        self.busy_seconds += time.process_time() - self._busy
        self.peak_bytes = max(_own_peak(), _peak(resource.RUSAGE_CHILDREN))


def run_command(clock: Clock, command: Sequence[str]) -> None:
    """A contender that is a whole program, start-up included. "python" is the environment's own."""
    program = sys.executable if command[0] == "python" else command[0]
    with clock:
        subprocess.run([program, *command[1:]], check=True, stdout=subprocess.DEVNULL)


def _own_peak() -> int:
    # On Linux, getrusage would count the memory that the parent held when it started us.
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return _peak(resource.RUSAGE_SELF)


def _peak(who: int) -> int:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(request_file: str, result_file: str) -> None:
    request = json.loads(Path(request_file).read_text())
    function = getattr(import_module(request["module"]), request["function"])
    clock = Clock()
    details = function(clock, **request["arguments"]) or {}
    if not clock.seconds:
        sys.exit(f"{request['function']} timed nothing; put its work under `with clock:`")
    from importlib.metadata import version

    result = {
        "seconds": clock.seconds,
        # A contender that only waits for another program has no share to speak of.
        "caller_share": (
            clock.own_seconds / clock.busy_seconds
            if clock.busy_seconds > clock.seconds / 10
            else None
        ),
        "peak_bytes": clock.peak_bytes,
        "version": request["package"] and version(request["package"]),
        "details": details,
    }
    Path(result_file).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
