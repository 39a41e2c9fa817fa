"""Fits to trees and to timed pairs, against TreeMHN and HyperTraPS-CT, and on larger data."""

import json
from functools import partial

from harness import baselines, calibration, cpu_time, report, shared

import scm_evam as se

ORDER = shared("data/order")
RECORDED = json.loads((ORDER / "baselines.json").read_text())


def here(seconds: float) -> float:
    """A time from that folder, which has a calibration of its own, as it would be here."""
    usual = next(r for r in baselines()["calibration"]["results"] if r["numpy"].startswith("2"))
    own = RECORDED["calibration"]["results"][0]
    return seconds * calibration() * usual["cpu_seconds"] / own["cpu_seconds"]


def trees() -> None:
    for peer in RECORDED["treemhn"]["fitting"]:
        data, name = se.read_trees(ORDER / peer["data"]), peer["data"].partition("/")[2]
        patients = len(data.patients)
        fit = partial(se.fit, data, "mhn", penalty=peer["gamma"] / patients)
        ratio = here(peer["fit_cpu_seconds"]) / cpu_time(fit, 5)
        report(f"{name}: against TreeMHN (the goal is 300)", ratio, "times", least=100)
        # Its objective weighs the logarithms of a patient's trees, where ours mixes the chances.
        if patients == len(data):
            gain = -patients * fit().fit.details["objective"] - peer["best_known_exact_objective"]
            report(f"{name}: objective better than the best known by", gain, "", least=-0.001)
    data = se.read_trees(ORDER / "trees/nsclc_trees.csv")
    gradient = here(RECORDED["treemhn"]["not_fitted"]["objective_and_gradient_cpu_seconds"])
    for method, options in (("mhn", {"penalty": 0.5 / 99}), ("mhn", {}), ("auto", {"workers": 1})):
        ratio = gradient / cpu_time(partial(se.fit, data, method, **options), 1)
        what = f"NSCLC, {method}{' at one penalty' * ('penalty' in options)}"
        report(f"{what}: fits in one TreeMHN gradient", ratio, "", least=1)


def tuberculosis() -> None:
    peer, folder = RECORDED["hypertraps_ct"], ORDER / "phylogeny"
    pairs = se.read_phylogeny(folder / "tb_pruned.nwk", folder / "tb_tips.csv", time_scale=1000)
    for options in ({"penalty": 0.001}, {}):
        fit = partial(se.fit, pairs, "mhn", **options)
        what = f"788 timed pairs, penalty {options.get('penalty', 'cross-validated')}"
        ratio = here(peer["cpu_seconds"]) / cpu_time(fit)
        report(f"{what}: against HyperTraPS-CT", ratio, "times", least=50)
        gain = fit().fit.log_likelihood - peer["exact_loglik_of_best"]
        report(f"{what}: log-likelihood better by", gain, "", least=0)


def simulated() -> None:
    """Simulated trees are far larger than real ones, and many are followed only in part."""
    for genes, patients in ((6, 2000), (9, 500)):
        truth = se.random_truth("mhn", genes, seed=0)
        for kind, draw in (("trees", se.sample_trees), ("pairs", se.sample_pairs)):
            data = draw(truth, patients)
            for method, options in (("mhn", {}), ("auto", {"workers": 1})):
                seconds = cpu_time(partial(se.fit, data, method, **options), 1)
                report(f"{patients:,} simulated {kind} of {genes} genes: {method}", seconds, "s")


if __name__ == "__main__":
    trees()
    tuberculosis()
    simulated()
