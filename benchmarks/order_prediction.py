"""Real patients' later mutations, predicted by models that have not seen those patients.

A score is the mean log probability of the gene that came, among those that its clone lacked. It is
given as the gain over a rival that knows only how many patients have each gene.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from harness import report, shared

import scm_evam as se

ORDER, FOLDS = shared("data/order"), 5
LUAD_GENES = "TP53 KRAS EGFR STK11 KEAP1 RBM10 ATM ARID1A SETD2 RB1 SMARCA4 NF1"
METHODS = {"MHN": partial(se.fit, method="mhn"), "ensemble": partial(se.fit, members=30, workers=1)}


def later_in_trees(trees: se.Trees) -> pd.DataFrame:
    """Every driver of a clone whose parent is not the wild type."""
    rows = [
        (tree.patient, weight, ", ".join(sorted(tree.lineages[parent])), gene)
        for tree, weight in zip(trees, trees.weights, strict=True)
        for parent, drivers in zip(tree.parents, tree.drivers, strict=True)
        for gene in (drivers if parent >= 0 else ())
    ]
    return pd.DataFrame(rows, columns=["patient", "weight", "before", "gene"])


def later_in_pairs(pairs: se.Pairs) -> pd.DataFrame:
    labels = pairs.to_frame()["from"]
    rows = [
        (pairs.patients[row], 1.0, labels[row], pairs.genes[column])
        for row, column in np.argwhere(pairs.after & ~pairs.before)
    ]
    return pd.DataFrame(rows, columns=["patient", "weight", "before", "gene"])


def of_patients(data: se.Trees | se.Pairs, kept: set[str]) -> se.Trees | se.Pairs:
    if isinstance(data, se.Trees):
        return replace(data, trees=tuple(tree for tree in data if tree.patient in kept))
    rows = np.isin(data.patients, list(kept))
    columns = data.before, data.after, data.times, np.array(data.patients)
    return se.Pairs(data.genes, *(column[rows] for column in columns))


def independent(genes: tuple[str, ...], counts: np.ndarray) -> se.SCM:
    return se.SCM({gene: se.Restriction(n + 0.5) for gene, n in zip(genes, counts, strict=True)})


def by_frequency(data: se.Trees | se.Pairs) -> se.SCM:
    is_trees = isinstance(data, se.Trees)
    return independent(data.genes, data.weights @ data.present if is_trees else data.after.sum(0))


def by_later_frequency(data: se.Trees | se.Pairs) -> se.SCM:
    totals = later_in(data).groupby("gene")["weight"].sum()
    return independent(data.genes, totals.reindex(data.genes, fill_value=0).to_numpy())


def later_in(data: se.Trees | se.Pairs) -> pd.DataFrame:
    return later_in_trees(data) if isinstance(data, se.Trees) else later_in_pairs(data)


def log_chances(model: se.SCM, later: pd.DataFrame) -> np.ndarray:
    labels = later["before"].unique()
    clones = [[gene in label.split(", ") for gene in model.genes] for label in labels]
    table = se.next_mutations(model, pd.DataFrame(clones, labels, model.genes).astype(int))
    chances = table.set_index(["tumour", "gene"])["probability"]
    wanted = pd.MultiIndex.from_frame(later[["before", "gene"]])
    return np.log(chances.reindex(wanted).to_numpy())


def compare(name: str, data: se.Trees | se.Pairs, methods: dict[str, Callable]) -> None:
    """A gene that the other patients never gain is not scored, since an MHN rules it out."""
    methods = {"frequency": by_frequency, "later frequency": by_later_frequency, **methods}
    patients, later = (
        np.random.default_rng(0).permutation(sorted(set(data.patients))),
        later_in(data),
    )
    scored = []
    for fold in range(FOLDS):
        rest = of_patients(data, set(patients) - set(patients[fold::FOLDS]))
        gained = rest.present if isinstance(rest, se.Trees) else rest.after & ~rest.before
        is_known = later["gene"].isin(np.compress(gained.any(axis=0), data.genes))
        held = later[later["patient"].isin(patients[fold::FOLDS]) & is_known]
        scored.append(
            held.assign(**{m: log_chances(fit(rest), held) for m, fit in methods.items()})
        )
    table = pd.concat(scored)
    weights, total = table["weight"], table["weight"].sum()
    rival = weights @ table["frequency"] / total
    report(
        f"{name}, {total:.0f} of {later['weight'].sum():.0f} later mutations: frequency", rival, ""
    )
    for method in list(methods)[1:]:
        gains = table[method] - table["frequency"]
        mean = weights @ gains / total
        error = np.linalg.norm((weights * (gains - mean)).groupby(table["patient"]).sum()) / total
        report(f"  {method}: gain, with the standard error {error:.2f}", mean, "")


def tracerx() -> se.Trees:
    """The file has no parents, so each subclone is taken to be a child of the trunk."""
    table, trees = pd.read_csv(ORDER / "validation/tracerx_drivers.csv"), []
    table = table.sort_values("Clonal", ascending=False, kind="stable")
    for patient, own in table.drop_duplicates(["Patient", "Gene"]).groupby("Patient"):
        trunk = tuple(own.loc[own["Clonal"] == 1, "Gene"])
        subclones = own[own["Clonal"] == 0].groupby("Cluster")["Gene"].agg(tuple).tolist()
        parents = [-1, *[0] * len(subclones)] if trunk else [-1] * len(subclones)
        trees.append(
            se.Tree(patient, patient, tuple(parents), (*filter(None, [trunk]), *subclones))
        )
    return se.Trees(tuple(sorted(set(table["Gene"]))), tuple(trees))


def lung_pairs(genes: list[str]) -> se.Pairs:
    """A metastasis is no descendant of its primary, so it is paired with what the two share."""
    table = pd.read_csv(ORDER / "validation/luad_pairs.csv")
    primary, metastasis = (table[[f"{site}.{g}" for g in genes]].to_numpy(bool) for site in "PM")
    times, patients = np.full(len(table), np.nan), tuple(map(str, table.index))
    return se.Pairs(tuple(genes), primary & metastasis, metastasis, times, patients)


def main() -> None:
    for name in ("aml", "breast", "nsclc"):
        compare(name, se.read_trees(ORDER / f"trees/{name}_trees.csv"), METHODS)
    compare("TRACERx clones", tracerx(), METHODS)
    primaries = pd.read_csv(ORDER / "validation/luad_unpaired_primaries.csv")
    compare("lung pairs, 28 events", lung_pairs(list(primaries)), METHODS)
    cohort = primaries[[f"{gene}(M)" for gene in LUAD_GENES.split()]]
    plain = se.fit(cohort, "mhn", penalty=1 / len(cohort))
    with_cohort = {
        "MHN of other patients' primaries": lambda _: plain,
        "ensemble of those and the pairs": lambda pairs: METHODS["ensemble"]([cohort, pairs]),
    }
    compare("lung pairs, 12 genes", lung_pairs(list(cohort)), METHODS | with_cohort)


if __name__ == "__main__":
    main()
