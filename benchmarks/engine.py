"""The exact engine and the simulator, against the mhn package and the paper's R code."""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"

import inputs
import numpy as np
from harness import (
    RUNS_BESIDE_A_PEER,
    baselines,
    calibration,
    cpu_time,
    report,
    shared,
    with_mhn_package,
)

import scm_evam as se
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import all_genotypes
from scm_evam.model.mechanisms import Epistasis, Fixation

PEER = f"""
import json
import numpy as np
from mhn.model import cMHN
from mhn.training.likelihood_cmhn import compute_restricted_inverse

def best(work):
    return cpu_time(work, {RUNS_BESIDE_A_PEER})

def theta(n):
    return np.random.default_rng(n).normal(0, 1, (n, n))

def solve(matrix):
    start = np.zeros(2 ** len(matrix))
    start[0] = 1
    return compute_restricted_inverse(matrix, np.ones(len(matrix), np.int32), start, False)

# A killed gene's row and column are dropped, which is the quickest way for that package too.
without = [np.delete(np.delete(theta(20), g, 0), g, 1) for g in range(20)]
print(json.dumps({{
    "sweep": best(lambda: solve(theta(20))),
    "rank": best(lambda: [solve(np.ascontiguousarray(m)) for m in [theta(20), *without]]),
    "wild type": solve(theta(20))[0],
    "20": best(lambda: cMHN(theta(20)).sample_artificial_data(100_000)),
    "50": best(lambda: cMHN(theta(50)).sample_artificial_data(100_000)),
}}))
"""


def against_mhn() -> None:
    peer, model = with_mhn_package(PEER), inputs.dense_mhn(20)
    assert abs(se.compile(model).frequencies()["WT"] - peer["wild type"]) < 1e-15
    sweep = cpu_time(lambda: se.compile(model).frequencies(), RUNS_BESIDE_A_PEER)
    report("one distribution of 20 genes, against mhn", peer["sweep"] / sweep, "times", least=50)
    ours = cpu_time(lambda: se.rank(model), RUNS_BESIDE_A_PEER)
    report("rank of a dense 20-gene MHN", ours * 1e3, "ms")
    report("  against the same 21 distributions from mhn", peer["rank"] / ours, "times", least=100)
    for genes in (20, 50):
        model = inputs.dense_mhn(genes)
        ours = cpu_time(lambda model=model: se.sample(model, 100_000), RUNS_BESIDE_A_PEER)
        report(
            f"100,000 samples of {genes} genes, against mhn", peer[str(genes)] / ours, "times", 10
        )


def against_the_machine(sweep: float) -> None:
    """A sweep does n + n/2 multiplications and additions for a genotype, and one division."""
    a, b = np.ones(1 << 20), np.ones(1 << 20)
    one_pass = cpu_time(lambda: [np.divide(a, b, out=a) for _ in range(100)]) / 100
    report("one distribution of 20 genes", sweep * 1e3, "ms")
    report("  in NumPy divisions of vectors of that size", sweep / one_pass, "passes")


def against_a_sweep(sweep: float) -> None:
    model = inputs.dense_mhn(20)

    def treated(intervention: se.Intervention, at: float = 0) -> float:
        return cpu_time(lambda: se.compile(model.intervene(intervention, at=at)).frequencies(), 7)

    report("Scale at time 0", treated(se.Scale("G3", 0.2)) / sweep, "sweeps", most=1.5)
    conditional = se.Scale("G3", 0.2, when={"G1": 1, "G15": 0})
    report("a conditional Scale at time 0", treated(conditional) / sweep, "sweeps", most=1.5)
    report("a late Kill", treated(se.Kill("G3"), 0.5) / sweep, "sweeps", most=200)
    report("a late Inactivate", treated(se.Inactivate("G0"), 0.5) / sweep, "sweeps", most=200)
    report("the best policy", cpu_time(lambda: se.best_policy(model), 5) / sweep, "sweeps", most=10)
    shown = cpu_time(lambda: repr(se.best_policy(model)), 2)
    report("  with its table and the best fixed target", shown / sweep, "sweeps")
    report("all 190 pairs", cpu_time(lambda: se.rank(model, size=2)) / sweep, "sweeps", most=190)


def against_the_papers_code() -> None:
    def every_kill(model: se.SCM) -> None:
        for treated in (model, *(model.intervene(se.Kill(gene)) for gene in model.genes)):
            chain = se.compile(treated)
            chain.frequencies(), chain.hitting()

    for result in baselines()["paper_r_code"]["results"]:
        if result["genes"] == 10:
            mhn = result["family"] == "mhn"
            models = [inputs.dense_mhn(10, s) if mhn else inputs.cbn(10, 10, s) for s in range(20)]
            ours = cpu_time(lambda models=models: list(map(every_kill, models))) / len(models)
            what = f"every kill of a 10-gene {models[0].title}, against the paper's R code"
            report(
                what, result["cpu_seconds"] * calibration() / ours, "times", 2000 if mhn else 300
            )


def fitted_landscape(genes: int, seed: int = 0, residuals: int = 2000) -> se.SCM:
    """A rugged landscape on which a tumour has about three mutations."""
    rng, names, drift = np.random.default_rng(seed), [f"G{g}" for g in range(genes)], 0.002
    pairs = np.tril(rng.normal(0, drift / 2, (genes, genes)), -1)
    rows = np.unique(rng.random((residuals, genes)) < 4 / genes, axis=0)
    table = se.Table(names, rows, rng.normal(0, drift, len(rows))) if residuals else None
    fitness = Epistasis(names, rng.normal(3 * drift, drift, genes), pairs + pairs.T, table)
    rules = {gene: Fixation(gene, fitness, 1 / genes / drift, drift) for gene in names}
    return se.SCM(rules | {"fitness": fitness}, family="landscape")


def fitted_landscapes() -> None:
    def ensemble(genes: int, members: int) -> se.SCM:
        return se.Ensemble([fitted_landscape(genes, seed) for seed in range(members)])

    small, rows = fitted_landscape(12), all_genotypes(12)
    scope, phase = Scope.whole(small.genes), small.branches[0].phases[0]
    rates = cpu_time(lambda: Rates.of(scope, phase).at(rows, complete=True), 20)
    report("all rates of a fitted landscape of 12 genes", rates * 1e3, "ms", most=1)
    dense = inputs.dense_mhn(20)
    ranking = cpu_time(lambda: se.rank(dense), 5)
    for kind, residuals in (("smooth", 0), ("rugged", 2000)):
        model = fitted_landscape(20, residuals=residuals)
        ours = cpu_time(lambda model=model: se.rank(model), 5)
        report(f"rank of a {kind} landscape of 20 genes", ours / ranking, "MHNs", most=2.5)
    for genes, members, most in ((12, 100, 0.4), (20, 100, 4), (100, 50, 10)):
        model = ensemble(genes, members)
        ours = cpu_time(lambda model=model: se.rank(model), 2)
        report(f"rank of {members} landscapes of {genes} genes", ours, "s", most=most)


def main() -> None:
    model = inputs.dense_mhn(20)
    sweep = cpu_time(lambda: se.compile(model).frequencies(), 30)
    against_the_machine(sweep)
    against_a_sweep(sweep)
    against_mhn()
    against_the_papers_code()
    fitted_landscapes()
    lung = se.read(shared("data/models/mhn/luad12_omhn.csv"))
    drawing = cpu_time(lambda: se.counterfactual(lung, "TP53, KRAS, STK11, KEAP1", se.Kill("KRAS")))
    report("100,000 counterfactual draws on luad12_omhn.csv", drawing, "s", most=1)


if __name__ == "__main__":
    main()
