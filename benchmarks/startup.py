"""How soon the command line answers."""

import os
import tempfile
from pathlib import Path

import inputs
from features import in_process
from harness import report

import scm_evam as se


def best(*arguments: str) -> float:
    return min(in_process(*arguments)[0] for _ in range(7))


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    report("scm-evam --help", best("-m", "scm_evam", "--help"), "s", most=0.3)
    imports = best("-c", "import numba, pandas, scipy.sparse")
    with tempfile.TemporaryDirectory() as scratch:
        files = {genes: str(Path(scratch, f"{genes}.json")) for genes in (12, 20)}
        for genes, file in files.items():
            se.write(inputs.model_of("omhn", genes, 0), file)
            what = f"rank of {genes} genes, against importing numba, pandas and scipy.sparse"
            ratio = best("-m", "scm_evam", "rank", file) / imports
            report(what, ratio, "times", most=1.5 if genes == 12 else None)
        cohort = str(Path(scratch, "cohort.csv"))
        se.sample(inputs.model_of("mhn", 12, 0), 500).to_csv(cohort, index=False)
        firsts = {"20 genes": files[20], "a cohort": cohort}
        for what, file in firsts.items():
            os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=scratch)
            first = in_process("-m", "scm_evam", "rank", file)[0]
            report(f"the first rank after installing, of {what}", first, "s", most=10)


if __name__ == "__main__":
    main()
