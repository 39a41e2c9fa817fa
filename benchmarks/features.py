"""Every feature, for every family, through the library and the command line.

Each is timed on fresh random inputs at a usual size and at ten times the work. The baselines are:
for exact work, one NumPy `exp` of a table with a cell for each genotype and gene; for draws, making
their random numbers; for a file, `json.loads` or `pandas.read_csv`; for a fit, `read_csv` of the
cohort; and for a command, importing numba, pandas and scipy.sparse.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from harness import cpu_time

import scm_evam as se
import scm_evam_adapters as adapters


class Case:
    """A model and a cohort of one size, each also as a file."""

    def __init__(self, family: str, genes: int, n: int, seed: int, folder: Path) -> None:
        self.family, self.n, self.folder = family, n, folder
        self.model = inputs.model_of(family, genes, seed)
        self.cohort = se.sample(self.model, n, seed)
        self.file, self.table = folder / "model.json", folder / "cohort.csv"
        se.write(self.model, self.file)
        self.cohort.to_csv(self.table, index=False)
        burden = (self.cohort.sum(axis=1) - 4).abs()
        self.seen = ", ".join(self.cohort.columns[self.cohort.loc[burden.idxmin()] > 0]) or "WT"
        self.gene = self.model.genes[0]

    def baseline(self, kind: str) -> Callable[[], object]:
        genes, rng = len(self.model.genes), np.random.default_rng(0)
        cells = np.ones((1 << genes, genes))
        return {
            "exact": lambda: np.exp(cells),
            "draws": lambda: rng.standard_exponential((self.n, genes)),
            "model": lambda: json.loads(self.file.read_text()),
            "cohort": lambda: pd.read_csv(self.table),
        }[kind]


@dataclass(frozen=True)
class Feature:
    name: str
    call: Callable[[Case], object]
    command: str | None
    baseline: str = "exact"
    sizes: tuple[tuple[int, int], ...] = ((12, 1000), (15, 1000))  # Genes and tumours.
    clocks: tuple[type, ...] = (se.Timed, se.Stepped, se.Untimed)


DRAWS, COHORTS, NETWORKS = ((12, 10**4), (12, 10**5)), ((10, 500), (10, 5000)), ((6, 99), (9, 99))
IN_TIME = (se.Timed, se.Stepped)
FEATURES = [
    Feature("read model", lambda c: se.read(c.file), "show {file}", "model"),
    Feature(
        "write model", lambda c: se.write(c.model, c.file), "export {file} -o {out}.json", "model"
    ),
    Feature("read cohort", lambda c: se.read_cohort(c.table), None, "cohort", DRAWS),
    Feature(
        "fit", lambda c: se.fit(c.cohort, c.family), "fit {table} -m {family}", "cohort", COHORTS
    ),
    Feature("intervene", lambda c: c.model.intervene(se.Kill(c.gene), se.Scale("G1", 0.5)), None),
    Feature("matrix", lambda c: se.compile(c.model).matrix(), None, clocks=IN_TIME),
    Feature("frequencies", lambda c: se.compile(c.model).frequencies(), "predict {file}"),
    Feature(
        "fixed time",
        lambda c: se.compile(c.model).frequencies(2),
        "predict {file} --time 2",
        clocks=IN_TIME,
    ),
    Feature("hitting", lambda c: se.compile(c.model).hitting(), "predict {file} --hitting"),
    Feature(
        "probability", lambda c: se.probability(c.model, {"G5": 1}, {c.gene: 0}, {"G1": 0}), None
    ),
    Feature("compare", lambda c: se.compare(c.model, c.gene), "compare {file} {gene}"),
    Feature("rank mutations", lambda c: se.rank(c.model), "rank {file}"),
    Feature(
        "rank wild type",
        lambda c: se.rank(c.model, "wild_type"),
        "rank {file} --objective wild_type",
    ),
    Feature(
        "rank genotype",
        lambda c: se.rank(c.model, "genotype", focal=c.seen),
        "rank {file} --focal {seen}",
    ),
    Feature("rank late", lambda c: se.rank(c.model, at=1), "rank {file} --at 1", clocks=IN_TIME),
    Feature(
        "policy",
        lambda c: repr(se.best_policy(c.model)),
        "rank {file} --adaptive",
        clocks=(se.Timed,),
    ),
    Feature(
        "sample",
        lambda c: se.sample(c.model, c.n),
        "predict {file} --method simulate -n {n}",
        "draws",
        DRAWS,
    ),
    Feature(
        "counterfactual",
        lambda c: se.counterfactual(c.model, c.seen, se.Kill(c.gene), n=c.n),
        "predict {file} --observed {seen} --kill {gene} -n {n}",
        "draws",
        DRAWS,
    ),
    *(
        Feature(
            kind,
            lambda c, kind=kind: adapters.export(c.model, kind, "structural"),
            f"export {{file}} --to {kind} --view structural",
        )
        for kind in ("graphml", "dot", "dagitty")
    ),
    Feature(
        "xmlbif",
        lambda c: adapters.export(c.model, "xmlbif"),
        "export {file} --to xmlbif",
        sizes=NETWORKS,
    ),
    Feature("pgmpy", lambda c: adapters.to_pgmpy(c.model), None, sizes=NETWORKS),
    Feature("dowhy", lambda c: draw_in_dowhy(c), None, "draws", DRAWS),
    Feature(
        "report",
        lambda c: se.write_report(c.model, c.folder / "r.html"),
        "report {file} -o {out}.html",
    ),
]


# A child's peak memory begins at its parent's, so a small process starts each command.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def draw_in_dowhy(case: Case) -> object:
    from dowhy import gcm

    return gcm.draw_samples(adapters.to_dowhy(case.model), case.n)


def in_library(feature: Feature, case: Case) -> tuple[float, float, float]:
    """CPU seconds, peak MiB, and the baseline's seconds."""
    tracemalloc.start()
    feature.call(case)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return cpu_time(lambda: feature.call(case), 2), peak, cpu_time(case.baseline(feature.baseline))


def in_process(*arguments: str) -> tuple[float, float]:
    """The CPU seconds and peak MiB of a Python process."""
    command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, *arguments]
    status, seconds, peak = subprocess.run(command, capture_output=True, check=True).stdout.split()[
        -3:
    ]
    if int(status):
        raise RuntimeError(f"failed: {arguments}")
    return float(seconds), float(peak) / 2**10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", default=inputs.FAMILIES)
    parser.add_argument("--features", nargs="+", default=[feature.name for feature in FEATURES])
    parser.add_argument("--library-only", action="store_true")
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(10**6)))
    chosen = parser.parse_args()
    imports = min(in_process("-c", "import numba, pandas, scipy.sparse")[0] for _ in range(3))
    print(f"seed {chosen.seed}; CPU ms and peak MiB at the usual size and at ten times the work")
    print(
        f"{'':42}{'usual':>10}{'tenfold':>10}{'growth':>8}{'MiB':>8}{'tenfold':>8}{'baselines':>11}"
    )
    for family in chosen.families:
        with tempfile.TemporaryDirectory() as scratch:
            cases = {}
            for feature in (feature for feature in FEATURES if feature.name in chosen.features):
                for size in set(feature.sizes) - cases.keys():
                    folder = Path(tempfile.mkdtemp(dir=scratch))
                    cases[size] = Case(family, *size, chosen.seed, folder)
                pair = [cases[size] for size in feature.sizes]
                if isinstance(pair[0].model.clock, feature.clocks):
                    feature.call(pair[0])  # So that no import or compilation is counted.
                    show(
                        family,
                        feature.name,
                        "library",
                        [in_library(feature, case) for case in pair],
                    )
                    if feature.command and not chosen.library_only:
                        runs = [
                            (*in_process(*command_line(feature.command, c)), imports) for c in pair
                        ]
                        show(family, feature.name, "command", runs)


def command_line(command: str, case: Case) -> list[str]:
    values = vars(case) | {"out": case.folder / "out"}
    return ["-m", "scm_evam", *(word.format(**values) for word in shlex.split(command))]


def show(family: str, name: str, way: str, runs: list[tuple[float, float, float]]) -> None:
    (usual, small, _), (tenfold, large, baseline) = runs
    print(
        f"{family:<12}{name:<20}{way:<10}{usual * 1e3:>10.1f}{tenfold * 1e3:>10.1f}"
        f"{tenfold / usual:>8.1f}{small:>8.1f}{large:>8.1f}{tenfold / baseline:>11.1f}",
        flush=True,
    )


if __name__ == "__main__":
    main()
