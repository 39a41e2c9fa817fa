"""Models with losses: the fit of a phylogeny against HyperMk, and queries as the genes grow."""

import json
from functools import partial

import numpy as np
from harness import cpu_time, report, shared
from inputs import dense_mhn

import scm_evam as se


def with_losses(count: int) -> se.SCM:
    model = dense_mhn(count)
    rates = np.random.default_rng(0).uniform(0.1, 1, count)
    return se.reversible(model, dict(zip(model.genes, rates, strict=True)))


def queries() -> None:
    se.predict(with_losses(9))
    for count in 8, 12, 16, 18:
        model, repeats = with_losses(count), 3 if count < 16 else 1
        for name, time in {"default sampling": None, "time 1": 1, "long run": "stationary"}.items():
            took = cpu_time(partial(se.predict, model, time=time, method="exact"), repeats)
            report(f"predict, {count} genes, {name}", took, "s")
        report(
            f"rank, {count} genes", cpu_time(partial(se.rank, model, method="exact"), repeats), "s"
        )
    report("predict, 30 genes, simulated", cpu_time(partial(se.predict, with_losses(30)), 2), "s")


def fits() -> None:
    folder = shared("data/order")
    recorded = json.loads((folder / "baselines.json").read_text())
    here = cpu_time(lambda: np.sort(np.random.default_rng(0).random(10_000_000)))
    scale = here / recorded["calibration"]["results"][0]["cpu_seconds"]
    files = folder / "phylogeny/tb_pruned.nwk", folder / "phylogeny/tb_tips.csv"
    drugs = se.read_phylogeny(*files, time_scale=1000)

    def fit_time(count: int, **options: int) -> float:
        fit = partial(se.fit, drugs.of_genes(drugs.genes[:count]), "reversible", **options)
        return cpu_time(fit, 2 if count == 3 else 1)

    three = next(one for one in recorded["hypermk"]["results"] if one["name"] == "tb3_reversible")
    ratio = scale * three["cpu_seconds"] / fit_time(3, members=0)
    report("tuberculosis, 3 drugs, the likeliest model: against HyperMk", ratio, "times", least=1)
    limit = scale * recorded["hypermk"]["unfinished"][0]["stopped_after_cpu_seconds"]
    report(
        "tuberculosis, 6 drugs, the likeliest model", fit_time(6, members=0), "s", most=round(limit)
    )
    report("tuberculosis, 6 drugs, with 50 posterior draws", fit_time(6), "s", most=round(limit))


if __name__ == "__main__":
    queries()
    fits()
