"""The report, as a whole command."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from harness import report, shared

import scm_evam as se


def measure(
    what: str,
    page: Path,
    *arguments: object,
    seconds: float | None = None,
    size: float | None = None,
) -> None:
    command = [sys.executable, "-m", "scm_evam", "report", *map(str, arguments), "-o", str(page)]
    for _ in range(2):  # The first run may compile.
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
    report(f"report on {what}", time.perf_counter() - began, "s", most=seconds)
    report(f"report on {what}: size", page.stat().st_size / 1e6, "MB", most=size)


def ensemble(genes: int, members: int) -> se.Ensemble:
    rng, names = np.random.default_rng(0), [f"G{number}" for number in range(genes)]
    centre = rng.normal(0, 0.5, (genes, genes)) - np.eye(genes)
    matrices = rng.normal(centre, 0.2, (members, genes, genes))
    return se.Ensemble(se.mhn(pd.DataFrame(matrix, names, names)) for matrix in matrices)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file, page = Path(scratch, "model.json"), Path(scratch, "report.html")
        large = {
            "a CBN of 120 genes": inputs.cbn(120, 6),
            "a dense MHN of 100 genes": inputs.dense_mhn(100),
            "an ensemble of 100 MHNs of 12 genes": ensemble(12, 100),
        }
        for what, model in large.items():
            se.write(model, file)
            measure(what, page, file)
        glioblastoma = shared("data/models/mhn/glioblastoma_cmhn.csv")
        measure("the glioblastoma MHN of 20 genes", page, glioblastoma, seconds=10, size=3)
        study = shared("data/studies/maftools")
        clinical = "--clinical", study / "tcga_laml_annot.tsv", "--survival", "OS"
        leukaemia = study / "tcga_laml.maf.gz", *clinical, "--by", "FAB_classification"
        measure("193 leukaemias, fitted, by 8 strata and survival", page, *leukaemia)


if __name__ == "__main__":
    main()
