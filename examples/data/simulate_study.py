"""Write study/: a made-up study of lung tumours in the layout of cBioPortal."""

from pathlib import Path

import numpy as np
import pandas as pd

import scm_evam as se

HERE = Path(__file__).parent
FOLDER = HERE / "study"
PATIENTS = {"yes": 280, "no": 120}
# What each kind of patient adds to the logarithm of a gene's rate.
SMOKING = {"yes": {"KRAS": 0.4, "TP53": 0.3, "EGFR": -1.2}, "no": {"KRAS": -1.5, "EGFR": 1.0}}
# The logarithm of each gene's hazard ratio for death.
HAZARDS = {"TP53": 0.4, "STK11": 0.7, "KEAP1": 0.6, "CDKN2A": 0.5}
OTHERS = {"CDKN2A": -1.7, "ALK": -2.8}
NOT_ON_THE_OLD_PANEL = ["RBM10", "SMARCA4"]


def tumours() -> pd.DataFrame:
    """The genotypes of lung_mhn.csv with two more genes, and whether each patient smoked."""
    theta = pd.read_csv(HERE / "lung_mhn.csv", index_col=0)
    genes = [*theta, *OTHERS]
    theta = theta.reindex(index=genes, columns=genes, fill_value=0.0)
    parts = []
    for seed, (smoker, size) in enumerate(PATIENTS.items()):
        shifts = np.diag([(OTHERS | SMOKING[smoker]).get(gene, 0) for gene in genes])
        parts.append(se.sample(se.mhn(theta + shifts), size, seed=seed).assign(SMOKER=smoker))
    return pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)


def write(name: str, text: str) -> None:
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_text(text, newline="\n")


def write_data(name: str, table: pd.DataFrame, kind: str, datatype: str) -> None:
    text = table.to_csv(sep="\t", index=False, na_rep="NA", lineterminator="\n")
    if kind == "CLINICAL":
        types = ["NUMBER" if table[column].dtype.kind in "if" else "STRING" for column in table]
        rows = (table.columns, table.columns, types, ["1"] * len(types))
        text = "".join("#" + "\t".join(row) + "\n" for row in rows) + text
    write(f"data_{name}.txt", text)
    write(
        f"meta_{name}.txt",
        f"cancer_study_identifier: made_up_lung\ngenetic_alteration_type: {kind}\n"
        f"datatype: {datatype}\nstable_id: {name}\ndata_filename: data_{name}.txt\n",
    )


def write_alterations(samples: pd.DataFrame, rng: np.random.Generator) -> None:
    """CDKN2A is deleted with its neighbour, ALK is fused, and some EGFR is amplified."""
    genes = [gene for gene in samples if gene not in ("SMOKER", "PATIENT_ID", "SAMPLE_TYPE")]
    is_old = rng.random(len(samples)) < 0.3
    is_amplified = (samples["EGFR"] == 1) & (rng.random(len(samples)) < 0.2)
    mutated = samples[genes].drop(columns=list(OTHERS))
    mutated.loc[is_amplified, "EGFR"] = 0
    mutated.loc[is_old, NOT_ON_THE_OLD_PANEL] = 0
    maf = mutated.rename_axis(index="Tumor_Sample_Barcode", columns="Hugo_Symbol").stack()
    maf = maf[maf == 1].index.to_frame().assign(Variant_Classification="Missense_Mutation")
    write_data("mutations", maf, "MUTATION_EXTENDED", "MAF")

    genes.append("CDKN2B")
    shallow = rng.choice([-1, 0, 1], (len(samples), len(genes)), p=[0.1, 0.8, 0.1])
    calls = pd.DataFrame(shallow, samples.index, genes, dtype="Int64")
    calls.loc[samples["CDKN2A"] == 1, "CDKN2A"] = -2
    calls.loc[(samples["CDKN2A"] == 1) & (rng.random(len(samples)) < 0.95), "CDKN2B"] = -2
    calls.loc[is_amplified, "EGFR"] = 2
    calls.loc[is_old, NOT_ON_THE_OLD_PANEL] = pd.NA
    write_data(
        "cna", calls.T.reset_index(names="Hugo_Symbol"), "COPY_NUMBER_ALTERATION", "DISCRETE"
    )

    fused = pd.DataFrame({"Sample_Id": samples.index[samples["ALK"] == 1], "SV_Status": "SOMATIC"})
    fused = fused.assign(Site1_Hugo_Symbol="EML4", Site2_Hugo_Symbol="ALK")
    write_data("sv", fused, "STRUCTURAL_VARIANT", "SV")

    panel = np.where(is_old, "OLD", "NEW")
    matrix = pd.DataFrame(
        {"SAMPLE_ID": samples.index, "mutations": panel, "cna": panel, "sv": panel}
    )
    write_data("gene_panel_matrix", matrix, "GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX")
    for name, lacking in (("NEW", []), ("OLD", NOT_ON_THE_OLD_PANEL)):
        listed = "\t".join(gene for gene in genes if gene not in lacking)
        write(f"data_gene_panel_{name.lower()}.txt", f"stable_id: {name}\ngene_list: {listed}\n")
    write("case_lists/cases_sequenced.txt", "case_list_ids: " + "\t".join(samples.index) + "\n")


def write_patients(patients: pd.DataFrame, rng: np.random.Generator) -> None:
    risk = np.exp(patients[list(HAZARDS)] @ pd.Series(HAZARDS))
    death, last_visit = rng.exponential(70 / risk), rng.uniform(12, 96, len(patients))
    table = patients[["PATIENT_ID", "SMOKER"]].assign(
        AGE=rng.normal(66, 9, len(patients)).round().astype(int),
        OS_MONTHS=np.minimum(death, last_visit).round(1),
        OS_STATUS=np.where(death < last_visit, "1:DECEASED", "0:LIVING"),
    )
    table.loc[rng.random(len(table)) < 0.02, "SMOKER"] = "[Not Available]"
    write_data("clinical_patient", table, "CLINICAL", "PATIENT_ATTRIBUTES")


def main() -> None:
    rng, patients = np.random.default_rng(0), tumours()
    patients["PATIENT_ID"] = [f"P{row + 1:03}" for row in patients.index]
    patients["SAMPLE_TYPE"] = rng.choice(["Primary", "Metastasis"], len(patients), p=[0.8, 0.2])
    second = patients[patients["SAMPLE_TYPE"] == "Primary"][:20].assign(SAMPLE_TYPE="Metastasis")
    names = [*(patients["PATIENT_ID"] + "-T1"), *(second["PATIENT_ID"] + "-T2")]
    samples = pd.concat([patients, second]).set_axis(names).sort_index()
    table = samples[["PATIENT_ID", "SAMPLE_TYPE"]].reset_index(names="SAMPLE_ID")
    write_data("clinical_sample", table, "CLINICAL", "SAMPLE_ATTRIBUTES")
    write_alterations(samples, rng)
    write_patients(patients, rng)


if __name__ == "__main__":
    main()
