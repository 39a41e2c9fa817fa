"""Write a cohort, trees and pairs, all simulated from lung_mhn.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

import scm_evam as se

HERE = Path(__file__).parent


def main() -> None:
    model = se.read(HERE / "lung_mhn.csv")
    theta = pd.read_csv(HERE / "lung_mhn.csv", index_col=0)
    # Every subclone has offspring, so at the model's own rates a tree would have dozens.
    slower = se.mhn(theta - np.log(6) * np.eye(len(theta)))
    drawn = se.sample_trees(slower, 400, seed=1)
    trees = se.Trees(drawn.genes, tuple(tree for tree in drawn if tree.drivers))
    pairs = se.sample_pairs(model, 300, seed=2, time=1)
    for name, table in {"trees.csv": trees.to_frame(), "pairs.csv": pairs.to_frame()}.items():
        table.to_csv(HERE / name, index=False, lineterminator="\n")

    cohort = se.sample(model, 500, seed=0)
    cohort.to_csv(HERE / "cohort.csv", index=False, lineterminator="\n")

    cohort.insert(0, "Altered", cohort.max(axis=1))
    cohort.insert(0, "studyID:sampleId", [f"simulated:S-{row + 1:03}" for row in cohort.index])
    cohort.to_csv(HERE / "sample_matrix.txt", sep="\t", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
