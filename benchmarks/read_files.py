"""Reading large files, against pandas on the same file. `folder [SAMPLES]` runs only the study."""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cpu_time, in_fresh_process, report

import scm_evam as se

ROWS = 1_000_000
NEEDED = ["Hugo_Symbol", "Variant_Classification", "Tumor_Sample_Barcode"]
CLASSES = ["Missense_Mutation", "Silent", "Nonsense_Mutation", "Intron", "Frame_Shift_Del"]


def maf(genes: int, samples: int, other_columns: int) -> bytes:
    """A million variants, in which a few genes are common and most are rare."""
    rng = np.random.default_rng(0)
    weights = 1 / (np.arange(genes) + 10)
    columns = zip(
        rng.choice(genes, ROWS, p=weights / weights.sum()).tolist(),
        rng.choice(CLASSES, ROWS, p=[0.6, 0.25, 0.05, 0.05, 0.05]).tolist(),
        np.sort(rng.integers(samples, size=ROWS)).tolist(),
        strict=True,
    )
    others = [f"Column_{k}" for k in range(other_columns)]
    filler = "".join(f"\t{'GRCh37' * (k % 2)}" for k in range(other_columns))
    rows = (f"GENE{gene}\t{kind}\tTCGA-{sample:07}-01{filler}\n" for gene, kind, sample in columns)
    return ("\t".join(NEEDED + others) + "\n" + "".join(rows)).encode()


def compare_maf(what: str, path: Path, content: bytes, top: int) -> None:
    path.write_bytes(content)
    peer = cpu_time(lambda: pd.read_csv(path, sep="\t", usecols=NEEDED))
    ours = cpu_time(lambda: se.read_cohort(path, top=top))
    report(f"MAF of a million rows, {what} ({ours:.2f} s), over pandas", ours / peer, "x", most=2)


def compare_table(path: Path, samples: int, genes: int) -> None:
    cells = np.random.default_rng(0).integers(2, size=(samples, genes))
    pd.DataFrame(cells).add_prefix("G").to_csv(path, index=False)
    peer = cpu_time(lambda: pd.read_csv(path))
    ours = cpu_time(lambda: se.read_cohort(path, top=genes))
    report(f"0/1 table of {samples:,} by {genes:,} ({ours:.2f} s), over pandas", ours / peer, "x")


def compare_transitions(path: Path, genes: int = 16) -> None:
    states, bits = np.arange(2**genes)[:, None], 1 << np.arange(genes)[::-1]
    weights = np.random.default_rng(0).random((2**genes, genes)) * (states & bits == 0)
    start, gene = np.nonzero(weights)
    chances = weights[start, gene] / weights.sum(axis=1)[start]
    table = pd.DataFrame({"From": start, "To": start + bits[gene], "Probability": chances})
    table.to_csv(path, sep=" ", index=False, float_format="%.6g")
    peer, ours = cpu_time(lambda: pd.read_csv(path, sep=" ")), cpu_time(lambda: se.read(path))
    report(f"HyperHMM of {genes} genes ({ours:.2f} s), over pandas' parsing", ours / peer, "x")


def write_study(folder: Path, samples: int, genes: int) -> None:
    """Copy number that changes in runs along the genome, a MAF and a table of samples."""
    rng = np.random.default_rng(0)
    names = [f"TCGA-{sample:07}-01" for sample in range(samples)]
    words, chances = np.array(["-2", "-1", "0", "1", "2"], object), [0.005, 0.19, 0.6, 0.19, 0.015]
    calls = rng.choice(5, samples, p=chances)
    with (folder / "data_cna.txt").open("w") as file:
        print("Hugo_Symbol", *names, sep="\t", file=file)
        for gene in range(genes):
            breaks = rng.random(samples) < 0.02
            calls[breaks] = rng.choice(5, breaks.sum(), p=chances)
            file.write("\t".join([f"GENE{gene}", *words[calls].tolist()]) + "\n")
    (folder / "data_mutations.txt").write_bytes(maf(18_000, samples, 10))
    (folder / "data_clinical_sample.txt").write_text("\n".join(["SAMPLE_ID", *names, ""]))


def compare_study(folder: Path, samples: int = 10_000, genes: int = 20_000) -> None:
    write_study(folder, samples, genes)
    setup = f"import pathlib, pandas, scm_evam\nfolder = pathlib.Path({str(folder)!r})\n"
    ours = in_fresh_process(setup + "scm_evam.read_cohort(folder)")
    peer = in_fresh_process(setup + "[len(pandas.read_table(path)) for path in folder.iterdir()]")
    what = f"study of {samples:,} samples by {genes:,} genes"
    report(f"{what} ({ours['cpu']:.1f} s), over pandas", ours["cpu"] / peer["cpu"], "x", most=2)
    report(f"{what}, memory", ours["GiB"], "GiB", most=2)


def main() -> None:
    only_folder = sys.argv[1:2] == ["folder"]
    with tempfile.TemporaryDirectory() as name:
        compare_study(Path(name), *map(int, sys.argv[2:] if only_folder else ()))
        if only_folder:
            return
        path = Path(name) / "file.txt"
        narrow, wide = maf(18_000, 10_000, 0), maf(18_000, 10_000, 40)
        compare_maf("3 columns, top 20", path, narrow, 20)
        compare_maf("3 columns, all 18,000 genes", path, narrow, 18_000)
        compare_maf("a 500-gene panel", path, maf(500, 100_000, 0), 500)
        compare_maf("43 columns", path, wide, 20)
        compare_maf("43 columns, gzipped", path.with_suffix(".gz"), gzip.compress(wide, 1), 20)
        compare_table(path, 100_000, 100)
        compare_table(path, 200, 5_000)
        compare_transitions(path)


if __name__ == "__main__":
    main()
