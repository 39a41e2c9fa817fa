"""The command line as a whole process: its signals and its standard streams."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable

from scm_evam.cli.terminal import SPELT_OUT


def as_process(main: Callable[[], int]) -> int:
    """Run `main`, and give its exit status."""
    gc.set_threshold(200_000)  # Looking for garbage among the imports is wasted time.
    # Python has None for a stream that was closed. Writing to these stand-ins fails, or is lost.
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=SPELT_OUT)
    signal.signal(signal.SIGTERM, _stop)
    status = main()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # It has been reported. Python would try again at its exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()
    return status


def _stop(number: int, frame: object) -> None:
    """As with Ctrl-C, stop the workers and remove drafts of files. A second signal is final."""
    signal.signal(number, signal.SIG_DFL)
    sys.exit(128 + number)
