"""Hundreds of genes, and the largest exact models."""

import inputs
from harness import cpu_time, in_fresh_process, report

import scm_evam as se

FRESH = """
import sys; sys.path.insert(0, "benchmarks")
import inputs, scm_evam as se
se.rank(inputs.dense_mhn(14)); model = inputs.dense_mhn({genes})
assert se.rank(model, method={method!r}).attrs["exact"]
"""


def ranked(model: se.SCM, objective: str, exact: bool = True) -> float:
    focal = "G0, G5, G6, G10" if objective == "genotype" else None

    def work() -> None:
        assert se.rank(model, objective, focal=focal).attrs["exact"] == exact

    return cpu_time(work, 2 if exact and len(model.genes) < 500 else 1)


def main() -> None:
    objectives = ("mutations", "wild_type", "genotype")
    se.sample(inputs.dense_mhn(5), 10)
    for genes in (120, 500):
        for model in (inputs.cbn(genes, 5), inputs.ot(genes, 5)):
            total = sum(ranked(model, objective) for objective in objectives)
            what = f"{model.title} of {genes} genes in components of 5, all three objectives, exact"
            report(what, total, "s", most=1 if genes == 120 else None)
    for genes in (100, 500):
        model, small = inputs.dense_mhn(genes), genes == 100
        for objective in objectives[1:]:
            what = f"dense MHN of {genes} genes, {objective}, exact"
            report(what, ranked(model, objective), "s", most=1 if small else None)
        what = f"dense MHN of {genes} genes, mutations, simulated"
        report(what, ranked(model, "mutations", exact=False), "s", most=10 if small else None)
    one, every = (
        in_fresh_process(FRESH.format(genes=26, method="auto"), cores) for cores in (1, None)
    )
    report("dense MHN of 26 genes, exact", one["cpu"], "s")
    report("  peak memory", max(one["GiB"], every["GiB"]), "GiB", most=1)
    report("  all cores against one", one["wall"] / every["wall"], "times")
    for genes, method, memory in ((28, "auto", 3), (30, "exact", 10)):
        large = in_fresh_process(FRESH.format(genes=genes, method=method), None)
        report(f"dense MHN of {genes} genes, exact, all cores, by the clock", large["wall"], "s")
        report("  peak memory", large["GiB"], "GiB", most=memory)


if __name__ == "__main__":
    main()
