"""A small file of each table format, with the model or cohort that it stands for."""

import pandas as pd

import scm_evam as se

GENES = ["TP53", "Bé", "8q+"]
COHORT = {"TP53": [1, 0, 1, 0], "Bé": [0, 0, 1, 1], "8q+": [0, 0, 1, 0]}
THETA = [[-1.5, 0.25, 0.0], [2.0, -0.5, 1.0], [0.0, -3.0, 0.75]]
FITNESS = {"WT": 1.0, "TP53": 1.25, "TP53, Bé": 1.5, "8q+": 0.5}
STEPS = [("WT", "A", 0.75), ("WT", "B", 0.25), ("B", "A, B", 1.0), ("A", "A, B", 1.0)]
SAMPLES = [["S1", 1, 0, 0], ["S2", 0, 0, 0], ["S3", 1, 1, 1], ["S4", 0, 1, 0]]

# Name: (rows, options, what they stand for).
TABLES = {
    "binary": ([GENES, *(row[1:] for row in SAMPLES)], {}, COHORT),
    "identified": ([["Sample", *GENES], *SAMPLES], {}, COHORT),
    "gene_rows": (
        [["Gene", "S1", "S2", "S3", "S4"], *([g, *COHORT[g]] for g in GENES)],
        {},
        COHORT,
    ),
    "bare_corner": ([["", "S1", "S2", "S3", "S4"], *([g, *COHORT[g]] for g in GENES)], {}, COHORT),
    "oncoprint": (
        [
            ["", "S1", "S2", "S3", "S4"],
            ["TP53", "Multi_Hit", "", "Splice_Site", ""],
            ["Bé", "", "Silent", "MUT", "In_Frame_Del"],
            ["8q+", "GAIN", "", "AMP", "Silent"],
        ],
        {},
        COHORT,
    ),
    "counts": (
        [
            ["Genotype", "Counts"],
            ["TP53", 1],
            ["WT", 1],
            ["Bé, 8q+, TP53", 1],
            ["Bé", 1],
            ["8q+", 0],
        ],
        {},
        COHORT,
    ),
    "sample_matrix": (
        [["studyID:sampleId", "Altered", *GENES], *([f"x:{s}", max(x), *x] for s, *x in SAMPLES)],
        {},
        COHORT,
    ),
    "mutations": (
        [
            ["STUDY_ID", "SAMPLE_ID", *GENES],
            ["x", "S1", "L858R T790M", "WT", "WT"],
            ["x", "S2", "WT", "WT", "WT"],
            ["x", "S3", "MUTATED", "X12_splice", "G12*"],
            ["x", "S4", "WT", "V600E", "WT"],
        ],
        {},
        COHORT,
    ),
    "maf": (
        [
            ["Hugo_Symbol", "Center", "Variant_Classification", "Tumor_Sample_Barcode"],
            ["TP53", "", "Missense_Mutation", "S1"],
            ["TP53", "#2", "Nonsense_Mutation", "S1"],
            ["Bé", "", "Silent", "S2"],
            *([gene, "", "Splice_Site", "S3"] for gene in GENES),
            ["Bé", "", "In_Frame_Del", "S4"],
        ],
        {"genes": GENES},
        COHORT,
    ),
    "mhn": (
        [["", *GENES], *([gene, *row] for gene, row in zip(GENES, THETA, strict=True))],
        {},
        se.mhn(pd.DataFrame(THETA, GENES, GENES)),
    ),
    "edge_table": (
        [
            ["From", "To", "Lambdas", "Relation"],
            ["Root", "TP53", 1.5, "Single"],
            ["TP53", "Bé", 0.25, "Single"],
            ["TP53", "8q+", 2.5, "OR"],
            ["Bé", "8q+", 2.5, "OR"],
        ],
        {},
        se.hesbcn(
            {"TP53": [], "Bé": ["TP53"], "8q+": ["TP53", "Bé"]},
            {"TP53": 1.5, "Bé": 0.25, "8q+": 2.5},
            {"8q+": "OR"},
        ),
    ),
    "hyperhmm": (
        [["From", "To", "Probability"], [0, 2, 0.75], [0, 1, 0.25], [1, 3, 1], [2, 3, 1]],
        {"genes": ["A", "B"]},
        se.hyperhmm(STEPS, None),
    ),
    "hypertraps_transitions": (
        [
            ["From", "To", "Probability", "Flux"],
            *([0, 2, 0.75, 0.75], [0, 1, 0.25, 0.25], [1, 3, 1, 0.25], [2, 3, 1, 0.75]),
        ],
        {"genes": ["A", "B"]},
        se.hypertraps(STEPS, None),
    ),
    "labels": ([["Genotype", "Fitness"], *map(list, FITNESS.items())], {}, se.landscape(FITNESS)),
    "columns": (
        [[*GENES, "Birth"], [0, 0, 0, 1.0], [1, 0, 0, 1.25], [1, 1, 0, 1.5], [0, 0, 1, 0.5]],
        {},
        se.landscape(FITNESS),
    ),
    "strings": (
        [["sequences", "fitness"], ["000", 1.0], ["100", 1.25], ["110", 1.5], ["001", 0.5]],
        {"genes": GENES},
        se.landscape(FITNESS),
    ),
}


def as_text(rows, separator=",", quoted=False, ending="\n", decimal="."):
    def cell(value):
        text = str(value).replace(".", decimal) if isinstance(value, float) else str(value)
        needs_quotes = separator.strip(" ") in text if separator != " " else " " in text or not text
        return f'"{text}"' if quoted or needs_quotes else text

    return "".join(separator.join(map(cell, row)) + ending for row in rows)
