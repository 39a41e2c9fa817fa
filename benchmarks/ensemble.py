"""The default ensemble: how soon it ranks a cohort, and how well it predicts unseen samples.

Name `speed`, `held_out`, `clinical` or `large` to run one part.
"""

import os
import sys
from functools import partial

import numpy as np
import pandas as pd
from features import in_process
from harness import calibration, cpu_time, in_fresh_process, report, shared

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.held_out import held_out_table

# The recorded CPU seconds of the mhn package's cross-validated fit, which gives no interval.
PEER = {"breast_cgh": 48.0, "luad12": 33.0}
CANCERS = ("breast_cgh", "colorectal_cgh", "glioblastoma", "luad12", "ovarian_cgh", "renal_cgh")
LARGE = """
    import scm_evam as se
    from benchmarks.inputs import sparse_cohort
    cohort = sparse_cohort(100, 5000, [])
    se.rank(se.fit(cohort, workers=1))
"""


def ranked(path: str) -> pd.DataFrame:
    return se.rank(se.fit(se.read_cohort(path), workers=1))


def seconds_to_rank(name: str) -> dict[str, float]:
    """From the file to the intervals. The command's time includes starting Python."""
    path = str(shared(f"data/cohorts/{name}.csv"))
    library = cpu_time(partial(ranked, path), 2)
    command = min(in_process("-m", "scm_evam", "rank", path, "--workers", "1")[0] for _ in range(2))
    return {"library": library, "command": command}


def speed() -> None:
    for name, recorded in PEER.items():
        for way, seconds in seconds_to_rank(name).items():
            ratio = recorded * calibration() / seconds
            what = f"{name}, {way}, {seconds:.2f} s: against mhn's fit alone (goal 30)"
            report(what, ratio, "times", least=10)
    for way, seconds in seconds_to_rank("glioblastoma").items():
        share = seconds / (PEER["luad12"] * calibration())
        what = f"glioblastoma, {way}, {seconds:.2f} s: against mhn's fit of luad12"
        report(what, share, "of it", most=0.5)


def held_out() -> None:
    """As `scm-evam check COHORT -m auto,mhn`, in which both methods get the same three folds."""
    gains = []
    for name in CANCERS:
        cohort = Cohort.from_frame(se.read_cohort(shared(f"data/cohorts/{name}.csv")))
        table = held_out_table(cohort, ["auto", "mhn"], options={"workers": 1})
        gains.append(table["held_out"]["auto"] - table["held_out"]["mhn"])
        what = f"{name}: held-out log-likelihood above MHN's"
        report(f"{what} (s.e. {table['standard_error'].max():.1f})", gains[-1], "")
    report(
        "cohorts that the ensemble predicts better", sum(gain > 0 for gain in gains), "", least=5
    )


def clinical() -> None:
    """Two thirds of the samples are on panels, which leaves 30% of the cells missing."""
    rng = np.random.default_rng(0)
    for name in ("breast_cgh", "luad12", "glioblastoma"):
        cohort = se.read_cohort(shared(f"data/cohorts/{name}.csv"))
        genes = cohort.shape[1]
        lacking = [rng.permutation(genes) < share * genes - 0.5 for share in (0, 0.45, 0.45)]
        gappy = cohort.mask(rng.choice(lacking, len(cohort)))
        kind = pd.Series(rng.choice(["a", "b"], len(cohort)), cohort.index, name="kind")
        plain = cpu_time(partial(se.fit, cohort, workers=1), 2)
        full = cpu_time(partial(se.fit, gappy, covariates=kind, workers=1), 1)
        report(
            f"{name}: gaps and a covariate, against the plain fit", full / plain, "times", most=5
        )


def large() -> None:
    run = in_fresh_process(LARGE)
    report("100 sparse genes, 5,000 samples: fit and rank", run["cpu"] / 60, "min", most=10)
    report("  peak memory", run["GiB"], "GiB", most=4)


def main() -> None:
    os.environ["NUMBA_NUM_THREADS"] = "1"
    parts = {part.__name__: part for part in (speed, held_out, clinical, large)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
