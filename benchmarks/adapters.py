"""Queries through pgmpy and DoWhy."""

import cProfile
import pstats
import time
import warnings
from functools import partial
from typing import Any

import inputs
from harness import cpu_time, report, shared

import scm_evam as se
from scm_evam_adapters import noise_model, to_dowhy, to_pgmpy


def through_dowhy() -> None:
    from dowhy import gcm

    for family in inputs.FAMILIES:
        study = to_dowhy(inputs.model_of(family, 10, 0), {"drug": se.Kill("G0")})
        seconds = cpu_time(
            lambda study=study: gcm.interventional_samples(
                study, {"drug": lambda _: 1}, num_samples_to_draw=100_000
            )
        )
        most = 1 if family == "mhn" else None
        report(
            f"DoWhy, {family} of 10 genes: 100,000 interventional samples", seconds, "s", most=most
        )


def both_views() -> None:
    from dowhy import gcm

    drug = {"drug": se.Kill("G0")}
    cases = [(family, 10, drug) for family in inputs.FAMILIES]
    six = {f"drug {k}": se.Scale(f"G{k}", 0.5) for k in range(6)}
    cases += [("cbn", 3, drug), ("cbn", 40, drug), ("mhn", 13, six), ("mhn", 20, drug)]
    cases += [("ot", 4, drug), ("ot", 20, drug), ("oncobn", 40, drug)]
    for family, genes, treatments in cases:
        model = inputs.model_of(family, genes, 0)
        observed, full = (
            cpu_time(partial(_export_and_sample, gcm, model, treatments, view), 5)
            for view in ("observed", "full")
        )
        what = f"DoWhy, {family} of {genes} genes, {len(treatments)} treated"
        report(f"{what}: 100,000 samples, observed view", observed, "s")
        report(f"{what}: the same, over the full view", observed / full, "times", most=1)


def _export_and_sample(gcm: Any, model: se.SCM, treatments: dict, view: str) -> object:
    return gcm.draw_samples(to_dowhy(model, treatments, view), 100_000)


def intrinsic_influence() -> None:
    """Of three genes, with gcm's own numbers of samples, on one core."""
    from dowhy import gcm

    gcm.config.disable_progress_bars()
    gcm.config.set_default_n_jobs(1)
    model = se.cbn({"A": [], "B": [], "C": ["A", "B"]}, {"A": 1, "B": 2, "C": 3})
    study, target = to_dowhy(model), "observed(C)"
    influence, what = gcm.intrinsic_causal_influence, "DoWhy, intrinsic influence of 3 genes"
    profile = cProfile.Profile(time.process_time)
    default = cpu_time(lambda: profile.runcall(influence, study, target), 1)
    timings = pstats.Stats(profile).stats.items()
    ours = sum(
        timing[3]
        for (file, _, _), (*_, callers) in timings
        if "scm_evam" in file
        for (caller, _, _), timing in callers.items()
        if "dowhy/gcm" in caller
    )
    report(f"{what}: gcm's defaults", default, "s")
    report(f"{what}: the share spent in our mechanisms", 100 * ours / default, "%", most=2)
    reduced = cpu_time(lambda: influence(noise_model(study, target), target, "exact"), 1)
    report(f"{what}: exact, through noise_model", reduced, "s")
    report(f"{what}: that is quicker by", default / reduced, "times", least=10)


def through_pgmpy() -> None:
    from pgmpy.inference import VariableElimination

    def query(model: se.SCM, targets: tuple[str, ...], view: str = "full") -> object:
        network = to_pgmpy(model, {f"drug {gene}": se.Kill(gene) for gene in targets}, view)
        drug, asked = f"drug {targets[0]}", f"observed({model.genes[1]})"
        return VariableElimination(network.do(drug)).query([asked], {drug: 1}, show_progress=False)

    ten = inputs.dense_mhn(10)
    seconds = cpu_time(lambda: query(ten, ten.genes), 2)
    report("pgmpy, MHN of 10 genes with 10 treatments: export and query", seconds, "s")
    thirteen = inputs.dense_mhn(13)
    seconds = cpu_time(lambda: query(thirteen, thirteen.genes[:6], "observed"), 2)
    report("pgmpy, observed view, 13 genes with 6 treatments: export and query", seconds, "s")
    lung = se.read(shared("data/models/mhn/luad12_omhn.csv"))
    seconds = cpu_time(lambda: query(lung, ("EGFR",)))
    report("pgmpy, luad12_omhn with one treatment: export and query", seconds, "s", most=2)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    through_dowhy()
    both_views()
    intrinsic_influence()
    through_pgmpy()
