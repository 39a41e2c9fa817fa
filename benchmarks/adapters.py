"""Queries through pgmpy and DoWhy."""

import warnings

import inputs
from harness import cpu_time, report, shared

import scm_evam as se
from scm_evam_adapters import to_dowhy, to_pgmpy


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


def through_pgmpy() -> None:
    from pgmpy.inference import VariableElimination

    def query(model: se.SCM, targets: tuple[str, ...]) -> object:
        network = to_pgmpy(model, {f"drug {gene}": se.Kill(gene) for gene in targets})
        drug, asked = f"drug {targets[0]}", f"observed({model.genes[1]})"
        return VariableElimination(network.do(drug)).query([asked], {drug: 1}, show_progress=False)

    ten = inputs.dense_mhn(10)
    seconds = cpu_time(lambda: query(ten, ten.genes), 2)
    report("pgmpy, MHN of 10 genes with 10 treatments: export and query", seconds, "s")
    lung = se.read(shared("data/models/mhn/luad12_omhn.csv"))
    seconds = cpu_time(lambda: query(lung, ("EGFR",)))
    report("pgmpy, luad12_omhn with one treatment: export and query", seconds, "s", most=2)


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    through_dowhy()
    through_pgmpy()
