"""What `keep_freed_chunks` saves in counting: `python -m benchmarks.reading`.

The call should go once it saves under 5%. Each run is a new process, as glibc never forgets.
"""

import subprocess
import sys
import tempfile

from subword.data import sample_corpus

_PROGRAM = """
import sys, time
from subword import BPE
from subword.corpus import reader
if sys.argv[2] == "without":
    reader.keep_freed_chunks = lambda: None
start = time.process_time()
BPE.train(sys.argv[1], vocab_size=300)
print(time.process_time() - start)
"""


def main() -> None:
    seconds: dict[str, list[float]] = {"with": [], "without": []}
    with tempfile.TemporaryDirectory() as folder:
        path = sample_corpus(folder)
        path.write_bytes(path.read_bytes() * 200)
        for way in [*seconds] * 5:
            command = [sys.executable, "-c", _PROGRAM, path, way]
            seconds[way].append(float(subprocess.check_output(command)))
    for way, runs in seconds.items():
        print(f"{way}: {min(runs):.3f} s of CPU, the best of {len(runs)}")


if __name__ == "__main__":
    main()
