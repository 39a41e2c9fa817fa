"""Every query at every number of genes, since the slow corners lie between the usual sizes.

A cell is CPU seconds on a fresh random model. "~" marks a simulated answer, "-" a refusal, and ">"
a job that was stopped.
"""

import argparse
import signal
import time
from collections.abc import Callable
from typing import Any

import inputs
import numpy as np

import scm_evam as se

SIZES = (*range(5, 31), 50, 100, 500)
# These list every genotype, so users cannot have them large.
LARGEST = {"hyperhmm": 16, "landscape": 18}
QUERIES: dict[str, Callable[[se.SCM, str], Any]] = {
    "predict": lambda model, seen: se.predict(model),
    "fixed time": lambda model, seen: se.predict(model, time=2),
    "probability": lambda model, seen: se.probability(model, {"G4": 1}, {"G0": 0}, {"G1": 0}),
    "compare": lambda model, seen: se.compare(model, "G0", top=20),
    "rank": lambda model, seen: se.rank(model),
    "rank genotype": lambda model, seen: se.rank(model, "genotype", focal=seen),
    "rank patient": lambda model, seen: se.rank(model, start=seen),
    "rank late": lambda model, seen: se.rank(model, at=1),
    "subclones": lambda model, seen: se.rank(model, "subclones"),
    "next": lambda model, seen: se.next_mutations(model, seen),
    "policy": lambda model, seen: repr(se.best_policy(model)),
    "sample": lambda model, seen: se.sample(model, 10_000),
    "pairs": lambda model, seen: se.sample_pairs(model, 10_000),
    "counterfactual": lambda model, seen: se.counterfactual(model, seen, se.Kill("G0")),
}


class Stopped(BaseException):
    pass


def stop(*_: object) -> None:
    raise Stopped


def cell(query: str, model: se.SCM, seen: str, most: float) -> str:
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, most)
    try:
        result = QUERIES[query](model, seen)
        exact = getattr(result, "attrs", {}).get("exact", getattr(result, "exact", True))
        mark = "" if exact else "~"
    except se.InputError:
        mark = "-"
    except Stopped:
        mark = ">"
    signal.setitimer(signal.ITIMER_PROF, 0)
    return f"{mark}{time.process_time() - began:.2f}"


def tumour_of(model: se.SCM) -> str:
    """A genotype of about three mutations that the model can give."""
    cohort = se.sample(model, 200)
    row = cohort.loc[(cohort.sum(axis=1) - 3).abs().idxmin()]
    return ", ".join(row.index[row > 0]) or "WT"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", default=inputs.FAMILIES)
    parser.add_argument("--queries", nargs="+", default=list(QUERIES))
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--most", type=float, default=5, help="Stop a job after so many seconds.")
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(10**6)))
    chosen = parser.parse_args()
    signal.signal(signal.SIGPROF, stop)
    print(f"seed {chosen.seed}\n{'':26}" + "".join(f"{size:>7}" for size in chosen.sizes))
    for family in chosen.families:
        sizes = [size for size in chosen.sizes if size <= LARGEST.get(family, size)]
        models = [inputs.model_of(family, size, chosen.seed) for size in (13, *sizes)]
        cases = [(model, tumour_of(model)) for model in models]
        for query in chosen.queries:
            cell(query, *cases[0], 60)  # So that no import or compilation is counted.
            cells = (cell(query, *case, chosen.most) for case in cases[1:])
            print(f"{family:<11}{query:<15}" + "".join(f"{one:>7}" for one in cells), flush=True)


if __name__ == "__main__":
    main()
