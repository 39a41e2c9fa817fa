"""The jobs that were slowest in the release, run by its code and by this checkout's."""

import tempfile
from pathlib import Path

import inputs
from harness import ROOT, in_fresh_process, release, report, shared

import scm_evam as se

# The job is first done on 8 genes, so that neither side is timed while it compiles.
FIT = """
import pandas as pd, scm_evam as se
cohort = pd.read_csv({path!r})
def job(cohort): return {job}
job(cohort.iloc[:50, :8])
figure = job(cohort)
"""
POLICY = """
import numpy as np, pandas as pd, scm_evam as se
genes = [f"G{number}" for number in range(20)]
model = se.mhn(pd.DataFrame(np.random.default_rng(20).normal(0, 1, (20, 20)), genes, genes))
repr(se.best_policy(model))
for _ in range(3): repr(se.best_policy(model))
"""
TREE = """
import numpy as np, scm_evam as se
def tree(count):
    rng, genes = np.random.default_rng(count), [f"G{number}" for number in range(count)]
    parents = {gene: [genes[rng.integers(k)]] if k > 2 else [] for k, gene in enumerate(genes)}
    return se.cbn(parents, dict(zip(genes, rng.uniform(1 / 3, 3, count))))
se.predict(tree(15)), se.predict(tree(15), method="simulate")
model = tree(40)
se.predict(model).marginals()
"""
GROUPS = """
import numpy as np, scm_evam as se
def job(count):
    rng, genes = np.random.default_rng(count), [f"G{{number}}" for number in range(count)]
    parents = {{g: [genes[k - 1 - rng.integers(k % 5)]] if k % 5 else []
               for k, g in enumerate(genes)}}
    values = dict(zip(genes, rng.uniform(0.1, 0.9, count)))
    for model in se.cbn(parents, values), se.ot(parents, values):
        se.rank(model), se.rank(model, "wild_type"), se.rank(model, "genotype", focal="G0, G5")
job(70)
job({genes})
"""


def compared(what: str, script: str, least: float) -> tuple[float, float]:
    """Report how many times as fast the script has become, and give its figure then and now."""
    then, now = (in_fresh_process(script, folder=folder) for folder in (release(), ROOT))
    report(what, now["cpu"], "s")
    report("  against the release", then["cpu"] / now["cpu"], "times", least)
    return then["figure"], now["figure"]


def hesbcn() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "cohort.csv")
        se.sample(inputs.model_of("mhn", 16, 0), 400).to_csv(path, index=False)
        script = FIT.format(path=path, job='se.fit(cohort, "hesbcn").info["fit"]["bic"]')
        then, now = compared("H-ESBCN, 400 samples of a random MHN of 16 genes", script, 10)
    # A difference in BIC of under 2 is no evidence for either model.
    report("  its BIC is higher by", now - then, "", most=2)


def hypertraps() -> None:
    path = str(shared("data/cohorts/glioblastoma.csv"))
    script = FIT.format(path=path, job='len(se.rank_posterior(se.fit(cohort, "hypertraps")))')
    compared("HyperTraPS of 20 genes: fit, and rank with intervals", script, 5)


def many_genes() -> None:
    compared("predict of a tree of 40 genes", TREE, 20)
    compared("three rankings each of a CBN and an OT of 450 genes", GROUPS.format(genes=450), 3)
    few, many = (in_fresh_process(GROUPS.format(genes=genes))["cpu"] for genes in (125, 500))
    report("  four times the genes take", many / few, "times", most=5)


def policy() -> None:
    compared("three best policies of 20 genes, with table and best fixed target", POLICY, 3)


if __name__ == "__main__":
    many_genes()
    policy()
    hesbcn()
    hypertraps()
