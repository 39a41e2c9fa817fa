"""Reading trees, pairs and phylogenies, against the plain parsing of the same file."""

import tempfile
from pathlib import Path

import dendropy
import numpy as np
import pandas as pd
from harness import cpu_time, report

import scm_evam as se

GENES = [f"G{k}" for k in range(30)]


def time_trees(path: Path, count: int) -> None:
    rng, rows = np.random.default_rng(0), []
    for tree in range(1, count + 1):
        rows.append((tree, tree, 1, 0, 1))
        for node, gene in enumerate(rng.permutation(len(GENES))[: rng.integers(1, 12)], 2):
            rows.append((tree, tree, node, gene + 1, rng.integers(1, node)))
    columns = ["Patient_ID", "Tree_ID", "Node_ID", "Mutation_ID", "Parent_ID"]
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    ours = cpu_time(lambda: se.read_trees(path, GENES), 2)
    report(f"{count:,} trees of up to 11 mutations, for each tree", 1e6 * ours / count, "µs")


def compare_pairs(path: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    before = rng.random((count, len(GENES))) < 0.1
    after = before | (rng.random(before.shape) < 0.05)
    patients = tuple(map(str, range(count)))
    se.Pairs(GENES, before, after, rng.random(count), patients).to_frame().to_csv(path, index=False)
    peer, ours = cpu_time(lambda: pd.read_csv(path)), cpu_time(lambda: se.read_pairs(path), 2)
    report(f"{count:,} pairs ({ours:.2f} s), over pandas' parsing", ours / peer, "x")


def compare_phylogeny(path: Path, count: int) -> None:
    rng, tips = np.random.default_rng(0), path.with_suffix(".csv")
    clades = [f"t{k}" for k in range(count)]
    states = pd.DataFrame(rng.integers(2, size=(count, 10)), clades, GENES[:10])
    states.rename_axis("sample").to_csv(tips)
    while len(clades) > 1:
        k = rng.integers(len(clades) - 1)
        clades[k : k + 2] = [f"({clades[k]}:{rng.random()},{clades[k + 1]}:{rng.random()})"]
    path.write_text(f"{clades[0]};")
    peer = cpu_time(lambda: dendropy.Tree.get(path=path, schema="newick"), 2)
    ours = cpu_time(lambda: se.read_phylogeny(path, tips), 2)
    report(f"{count:,} tips ({ours:.2f} s), over dendropy's parsing", ours / peer, "x", most=2)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file.txt")
        for count in (1_000, 20_000):
            time_trees(path, count)
            compare_pairs(path, 5 * count)
            compare_phylogeny(path, count)


if __name__ == "__main__":
    main()
