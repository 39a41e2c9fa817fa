"""One task of the evaluation, and what a second worker adds."""

import time
from functools import partial

from harness import cpu_time, report

import scm_evam as se
from scm_evam.study.truths import DEFAULT_KINDS


def wall_time(workers: int) -> float:
    """Starting the workers is counted."""
    began = time.perf_counter()
    se.evaluate(replicates=10, samples=1000, workers=workers, seed=1)
    return time.perf_counter() - began


def main() -> None:
    for kind in DEFAULT_KINDS:
        task = partial(se.evaluate, truths=kind, replicates=1, samples=1000, workers=1)
        what = f"one task ({kind}, 9 genes, 1,000 samples, ten methods)"
        report(what, cpu_time(task, 2), "s", most=20)
    report("40 tasks: two workers against one", wall_time(1) / wall_time(2), "times", least=1.7)


if __name__ == "__main__":
    main()
