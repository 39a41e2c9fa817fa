"""Every benchmark in turn, each in a process of its own, with BLAS on one thread."""

import os
import subprocess
import sys
from pathlib import Path

NO_BENCHMARKS = {"run", "harness", "inputs"}


def main() -> None:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for script in sorted(Path(__file__).parent.glob("*.py")):
        if script.stem not in NO_BENCHMARKS and script.stem in (sys.argv[1:] or [script.stem]):
            print(f"\n== {script.stem}", flush=True)
            subprocess.run([sys.executable, script], env=environment, check=True)


if __name__ == "__main__":
    main()
