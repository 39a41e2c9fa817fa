"""Competing clones: against OncoSimulR's recorded times, and as the genes grow in number."""

import json
from functools import partial

import numpy as np
from harness import cpu_time, report, shared

import scm_evam as se
from scm_evam.model.mechanisms.epistasis import Epistasis, Fixation

RUNS = 1000


def against_oncosimul() -> None:
    recorded = json.loads(shared("data/order/baselines.json").read_text())
    here = cpu_time(lambda: np.sort(np.random.default_rng(0).random(10_000_000)), 4)
    calibration = here / recorded["calibration"]["results"][0]["cpu_seconds"]
    landscape = se.read(shared("data/order/oncosimul/landscape5.csv"))
    for peer in recorded["oncosimul"]["results"]:
        name, stated = peer["name"], peer["settings"]
        growth = "mcfarland" if stated["model"] == "McFL" else "exponential"
        cells = se.Population(
            growth, stated["initSize"], stated["mu"], detection_size=stated["detectionSize"]
        )
        model = landscape.intervene(se.Kill("A")) if "killed" in name else landscape
        ours = cpu_time(partial(se.sample, model, RUNS, 0, stated["finalTime"], population=cells))
        ratio = calibration * peer["cpu_seconds"] / peer["runs"] / (ours / RUNS)
        report(f"{name}: one tumour", 1000 * ours / RUNS, "ms")
        report(f"{name}: against OncoSimulR", ratio, "times", 50 if growth == "mcfarland" else None)


def by_genes() -> None:
    """The mutation rate of the whole genome stays the same."""
    for count in (10, 50, 100):
        rng, genes = np.random.default_rng(0), [f"g{k}" for k in range(count)]
        pairs = np.triu(rng.normal(0, 0.003, (count, count)), 1)
        fitness = Epistasis(genes, rng.uniform(0.003, 0.02, count), pairs + pairs.T)
        model = se.SCM({gene: Fixation(gene, fitness) for gene in genes} | {"fitness": fitness})
        cells = se.Population(size=10_000, mutation_rate=1e-4 / count)
        seconds = cpu_time(partial(se.sample, model, 200, 0, 2000, population=cells), 2)
        report(f"{count} genes, 10,000 cells, 2,000 generations: one tumour", 5 * seconds, "ms")


if __name__ == "__main__":
    by_genes()
    against_oncosimul()
