"""Write cohort.csv and sample_matrix.txt: 500 tumours simulated from lung_mhn.csv."""

from pathlib import Path

import scm_evam as se

HERE = Path(__file__).parent


def main() -> None:
    cohort = se.sample(se.read(HERE / "lung_mhn.csv"), 500, seed=0)
    cohort.to_csv(HERE / "cohort.csv", index=False, lineterminator="\n")

    cohort.insert(0, "Altered", cohort.max(axis=1))
    cohort.insert(0, "studyID:sampleId", [f"simulated:S-{row + 1:03}" for row in cohort.index])
    cohort.to_csv(HERE / "sample_matrix.txt", sep="\t", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
