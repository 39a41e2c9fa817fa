"""OT, OncoBN, CBN and H-ESBCN against their original tools, and on cohorts of growing size."""

import math
from functools import partial

import numpy as np
import pandas as pd
from harness import baselines, calibration, cpu_time, report, shared
from inputs import model_of

import scm_evam as se

METHODS = ("ot", "oncobn", "cbn", "hesbcn")
# The recorded likelihoods have four decimals.
ROUNDING = 1e-4


def timed_fit(table, method, repeats=3, **options):
    fits = []
    seconds = cpu_time(lambda: fits.append(se.fit(table, method, **options)), repeats)
    return fits[-1], seconds


def report_speed(name, seconds, baseline, least=None, key="cpu_seconds"):
    report(f"{name}: speed", baseline[key] * calibration() / seconds, "times", least)


def report_likelihood(name, model, theirs):
    gain = model.info["fit"]["log_likelihood"] - theirs
    report(f"{name}: gain in log-likelihood", gain, "", least=-ROUNDING)


def against_oncotree(name, table, baseline):
    edges = shared("data/" + baseline["model_files"].replace("*", "edges.csv"))
    theirs = pd.read_csv(edges, index_col=0)[1:]
    model, seconds = timed_fit(table, "ot", errors="free")
    rules = [model.natural[gene] for gene in theirs.index]
    differing = (theirs["parent"] != [(*rule.needs, "Root")[0] for rule in rules]).sum()
    gap = (theirs["est.weight"] - [rule.value for rule in rules]).abs().max()
    report(f"{name}: parents that differ", differing, "", most=0)
    report(f"{name}: largest difference in a weight", gap, "", most=0.02)
    report_speed(name, seconds, baseline)


def against_oncobn(name, table, baseline):
    relation = "OR" if "DBN" in baseline["settings"] else "AND"
    model, seconds = timed_fit(table, "oncobn", relation=relation, errors="free")
    report_likelihood(f"{name}, {relation}", model, baseline["loglik_with_errors"])
    report_speed(f"{name}, {relation}", seconds, baseline)


def against_hcbn(name, table, baseline):
    if "annealing" in baseline["settings"]:
        model, seconds = timed_fit(table, "cbn", errors="free")
        report_likelihood(name, model, baseline["loglik_tool_reported"])
        report_speed(name, seconds, baseline, 20)
    if baseline["model_files"]:
        poset = shared("data/" + baseline["model_files"].replace("*", "poset")).read_text()
        edges = np.array(poset.split()[1:-1], int).reshape(-1, 2) - 1
        parents = {g: list(table.columns[edges[edges[:, 1] == k, 0]]) for k, g in enumerate(table)}
        model, seconds = timed_fit(table, "cbn", parents=parents, errors="free")
        name += ", on its poset"
        key = "cpu_seconds_rates_only" if "cpu_seconds_rates_only" in baseline else "cpu_seconds"
        report_likelihood(name, model, baseline["loglik_with_errors"])
        report_speed(name, seconds, baseline, 20, key)


def against_hesbcn(name, table, baseline):
    criterion = "aic" if "aic" in baseline["settings"] else "bic"
    lines = shared("data/" + baseline["model_files"]).read_text().splitlines()
    edges = "".join(lines[1 : table.shape[1] + 1]).count("1")
    cost = 2 if criterion == "aic" else math.log(len(table))
    theirs = cost * (edges + table.shape[1] + 1) - 2 * baseline["loglik_with_errors"]
    model, seconds = timed_fit(table, "hesbcn", 2, criterion=criterion, errors="free")
    name += f", {criterion.upper()}"
    report(f"{name}: lower by", theirs - model.info["fit"][criterion], "", least=0)
    report_speed(name, seconds, baseline, 10)


def simulated(genes, samples, seed, log_rate):
    """From a random MHN, so that none of the four has the true model."""
    rng = np.random.default_rng(seed)
    log_theta = rng.normal(size=(genes, genes)) * (rng.random((genes, genes)) < 4 / genes)
    np.fill_diagonal(log_theta, rng.normal(log_rate, 0.5, genes))
    names = [f"G{k}" for k in range(genes)]
    return se.sample(se.mhn(pd.DataFrame(log_theta, names, names)), samples, seed=seed)


def fit_all(table):
    return [se.fit(table, method) for method in METHODS]


def growth():
    """Each gene doubles the hidden genotypes, so the time should at most double too."""
    for method in ("cbn", "hesbcn"):
        sizes = range(8, 17, 2)
        tables = (se.sample(model_of("mhn", genes, 0), 400) for genes in sizes)
        seconds = np.array([timed_fit(table, method, 1)[1] for table in tables])
        for genes, time in zip(sizes, seconds, strict=True):
            report(f"{method}, {genes} genes and 400 samples", time, "s")
        report("  largest growth over two genes", max(seconds[1:] / seconds[:-1]), "times", most=4)


def main():
    peers = {
        "Oncotree": against_oncotree,
        "OncoBN": against_oncobn,
        "h-cbn": against_hcbn,
        "H-ESBCN": against_hesbcn,
    }
    for baseline in baselines()["fits"]:
        if baseline["tool"] in peers:
            path = shared("data/" + baseline["data"])
            peers[baseline["tool"]](f"{baseline['tool']}, {path.stem}", pd.read_csv(path), baseline)

    tables = [simulated(9, samples, samples, -0.5) for samples in (200, 500, 1000, 2000)]
    seconds = np.mean([cpu_time(partial(fit_all, table), 1) for table in tables])
    report("all four, 9 genes and 200 to 2,000 samples", seconds, "s", most=2)
    growth()
    glioblastoma = pd.read_csv(shared("data/cohorts/glioblastoma.csv"))
    for method in METHODS:
        report(f"{method}, glioblastoma, 20 genes", timed_fit(glioblastoma, method, 1)[1], "s")
    for method, genes in (("ot", 500), ("oncobn", 22), ("oncobn", 100)):
        seconds = timed_fit(simulated(genes, 1000, 0, -2.5), method, 1)[1]
        report(f"{method}, {genes} genes and 1,000 samples", seconds, "s")


if __name__ == "__main__":
    main()
