"""MHN, oMHN, HyperHMM and HyperTraPS against their own tools, and on large cohorts."""

from functools import partial

import pandas as pd
from harness import (
    RUNS_BESIDE_A_PEER,
    baselines,
    calibration,
    cpu_time,
    report,
    shared,
    with_mhn_package,
)
from inputs import model_of, sparse_cohort

import scm_evam as se

# Cohorts with no recorded fit: the package is run on these too, so that none is tuned to.
MORE_MHN_CASES = [
    (f"cohorts/{name}.csv", model, penalty)
    for name in ("colorectal_cgh", "renal_cgh", "tb_isolates")
    for model, penalty in (("cMHN", 0.01), ("oMHN", 0.003))
]

PEER = """
import json, time
import numpy as np, pandas as pd
from mhn.optimizers import cMHNOptimizer, oMHNOptimizer
from mhn.training.likelihood_cmhn import cpu_gradient_and_score
from mhn.training.state_containers import StateContainer

results = []
for path, model, penalty in {cases!r}:
    data = np.ascontiguousarray(pd.read_csv(path).to_numpy(), dtype=np.int32)
    times = []
    for _ in range({runs}):
        began = time.process_time()
        optimizer = (cMHNOptimizer if model == "cMHN" else oMHNOptimizer)()
        optimizer.load_data_matrix(data)
        fitted = optimizer.train(lam=penalty, maxit=5000, reltol=1e-7, round_result=False)
        times.append(time.process_time() - began)
    logs = fitted.log_theta
    plain = logs if model == "cMHN" else fitted.get_equivalent_classical_mhn().log_theta
    mean = cpu_gradient_and_score(np.ascontiguousarray(plain), StateContainer(data))[1]
    effects = np.abs(logs).sum() - np.abs(np.diagonal(logs)).sum()
    results.append([min(times), penalty * effects - mean])
print(json.dumps(results))
"""


def hazards() -> None:
    recorded = baselines()["mhn"]["fitting"]["results"]
    cases = [(fit["data"], fit["model"], fit["lambda"]) for fit in recorded] + MORE_MHN_CASES
    cases = [(str(shared(f"data/{data}")), model, penalty) for data, model, penalty in cases]
    peer = with_mhn_package(PEER.format(cases=cases, runs=RUNS_BESIDE_A_PEER))
    for (path, model, penalty), (seconds, objective) in zip(cases, peer, strict=True):
        method = "mhn" if model == "cMHN" else "omhn"
        fit = partial(se.fit, pd.read_csv(path), method, penalty=penalty)
        what = f"{method}, {path.rpartition('/')[2]}, penalty {penalty:.2g}"
        report(
            f"{what}: against mhn", seconds / cpu_time(fit, RUNS_BESIDE_A_PEER), "times", least=50
        )
        gain = objective - fit().info["fit"]["objective"]
        report(f"{what}: objective better by", gain, "", least=0)


def walks() -> None:
    for peer in baselines()["fits"]:
        # The fits to pairs of ancestor and descendant have no such figure, and are not cohorts.
        if "loglik_given_event_count" not in peer:
            continue
        fit = partial(se.fit, pd.read_csv(shared(f"data/{peer['data']}")), peer["tool"])
        what = f"{peer['tool']}, {peer['data'].partition('/')[2]}, {peer['cpu_seconds']:.3g} s"
        least = 100 if "breast" in peer["data"] else 1
        ratio = peer["cpu_seconds"] * calibration() / cpu_time(fit)
        report(f"{what}: against the tool", ratio, "times", least=least)
        record = fit().info["fit"]
        gain = record["log_likelihood_given_steps"] - peer["loglik_given_event_count"]
        report(f"{what}: log-likelihood better by", gain, "", least=0)


def large() -> None:
    for heavy in ([], [12, 14, 16]):
        cohort = sparse_cohort(100, 2000, heavy)
        what = f"100 genes, 2,000 samples, up to {cohort.sum(axis=1).max()} mutations"
        for method, options in (("mhn", {"penalty": 0.002}), ("mhn", {}), ("hyperhmm", {})):
            seconds = cpu_time(partial(se.fit, cohort, method, **options), 1)
            report(f"{what}: {method} {options or ''}", seconds, "s")


def rankings_of_walks() -> None:
    """The slowest ways from a cohort to a ranking: in a stepped model, no gene can be left out."""
    table = se.fit(sparse_cohort(100, 2000, []), "hyperhmm")
    report("ranking a HyperHMM fitted to 100 genes", cpu_time(partial(se.rank, table), 1), "s")
    glioblastoma = pd.read_csv(shared("data/cohorts/glioblastoma.csv"))
    dense = se.sample(model_of("mhn", 16, 0), 400)
    for cohort in (dense, glioblastoma, sparse_cohort(40, 500, [])):
        fits: list[se.SCM] = []
        fitting = cpu_time(lambda c=cohort, fits=fits: fits.append(se.fit(c, "hypertraps")), 1)
        what = f"HyperTraPS of {cohort.shape[1]} genes"
        report(f"{what}: fit", fitting, "s")
        report(f"{what}: draws", len(fits[0].members), "", least=200)
        report(f"{what}: ranking", cpu_time(partial(se.rank, fits[0]), 1), "s")


def study_task() -> None:
    cohort = sparse_cohort(9, 2000, [9])
    methods = ("mhn", "omhn", "hyperhmm", "hypertraps")
    seconds = sum(cpu_time(partial(se.fit, cohort, method), 2) for method in methods)
    report("9 genes, 2,000 samples: all four methods, default options", seconds, "s", most=2)


def main() -> None:
    hazards()
    walks()
    study_task()
    large()
    rankings_of_walks()


if __name__ == "__main__":
    main()
