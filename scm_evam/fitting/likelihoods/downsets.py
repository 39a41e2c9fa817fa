"""The genotypes that a cohort's tumours can have passed through, and the steps among them."""

from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.jit import kernel
from scm_evam.engine.machine import require_memory
from scm_evam.model.errors import Parameter, TooLargeError
from scm_evam.model.genotypes import Bools, Ints

# Room for one sample of 21 mutations beside a large sparse cohort.
MOST_GENOTYPES = 3_000_000
_BYTES_A_STEP = 40


@dataclass(frozen=True, eq=False)
class DownSets:
    """Every subset of every sample, once, in order of key.

    A genotype has `depth` genes. It is its `parent` with the gene `last` added, and that parent is
    the latest genotype before it with one gene fewer. `first` and `target` list the steps as the
    sweep takes them, and `gene` is what a step gains. `observed` is the place of each sample.
    """

    genes: int
    depth: Array
    parent: Array
    last: Array
    first: Array
    target: Array
    gene: Array
    observed: Ints

    @classmethod
    def of(cls, samples: Bools, method: str, most: int = MOST_GENOTYPES) -> "DownSets":
        """Raises TooLargeError, in the name of `method`, past `most` genotypes."""
        subsets = _subsets(samples, most)
        if subsets is None:
            raise _refusal(samples.sum(axis=1), method, most)
        genes, (depth, parent, last, observed) = samples.shape[1], subsets
        steps = int(depth.sum())
        require_memory(_BYTES_A_STEP * steps, f"{method} on this cohort", "use fewer genes")
        return cls(genes, depth, parent, last, *_steps(depth, parent, last, genes), observed)

    def __len__(self) -> int:
        return len(self.depth)

    @property
    def source(self) -> Ints:
        """The genotype that each step leaves."""
        return np.repeat(np.arange(len(self)), np.diff(self.first))

    def genotypes(self) -> Bools:
        present = np.zeros((len(self), self.genes), dtype=bool)
        for depth in range(1, int(self.depth.max()) + 1):
            level = np.flatnonzero(self.depth == depth)
            present[level] = present[self.parent[level]]
            present[level, self.last[level]] = True
        return present


def subset_masks(samples: Bools, most: int) -> Ints | None:
    """The down-sets alone, as rising masks with bit g for gene g. None if more than `most`."""
    # Listed in order of key, where the first gene is the highest bit.
    subsets = _subsets(samples[:, ::-1], most)
    if subsets is None:
        return None
    depth, parent, last, _ = subsets
    masks, bits = np.zeros(len(depth), np.int64), 1 << np.arange(samples.shape[1])[::-1]
    for size in range(1, int(depth.max()) + 1):
        level = np.flatnonzero(depth == size)
        masks[level] = masks[parent[level]] | bits[last[level]]
    return masks


def most_mutations(mutations: Ints, genotypes: int) -> int:
    """The most mutations to allow in a sample, for the down-sets surely to fit in `genotypes`."""
    sizes = np.bincount(mutations.clip(max=64))
    subsets = np.cumsum(sizes * np.exp2(np.arange(len(sizes))))
    return min(int(np.searchsorted(subsets, genotypes)), genotypes.bit_length()) - 1


def _refusal(mutations: Ints, method: str, most: int) -> TooLargeError:
    return TooLargeError(
        f"{method} visits every subset of each sample's mutations, and the limit is {most:,} "
        f"subsets, but samples here have up to {mutations.max()} mutations; read fewer genes with ",
        Parameter("top"),
        f", or leave out the samples with more than {most_mutations(mutations, most)} "
        "mutations, or fit ot or oncobn",
    )


def _subsets(samples: Bools, most: int) -> tuple[Array, Array, Array, Ints] | None:
    """The `depth`, `parent`, `last` and `observed` of DownSets, or None past `most` genotypes."""
    genes, mutations = samples.shape[1], samples.sum(axis=1)
    if 1 << int(mutations.max()) > most:
        return None
    room = int(min(most, 2.0 ** min(genes, 64), np.exp2(mutations).sum()))
    depth, parent, last = np.zeros((3, room), dtype=np.uint32)
    observed = np.zeros(len(samples), dtype=np.intp)
    members = np.empty((mutations.max() + 2, len(samples)), np.uint32)
    members[0] = np.arange(len(samples))
    columns = np.ascontiguousarray(samples.T)
    size = _list_subsets(columns, mutations, members, depth, parent, last, observed)
    return (depth[:size], parent[:size], last[:size], observed) if size else None


def _steps(depth: Array, parent: Array, last: Array, genes: int) -> tuple[Array, Array, Array]:
    """The steps into a genotype are the one from its parent, and its parent's with `last` added."""
    codes = parent.astype(np.int64) * genes + last
    by_code = np.argsort(codes[1:]) + 1
    sorted_codes = codes[by_code]
    row = np.zeros(len(depth), dtype=np.intp)
    sources = gained = np.zeros((1, 0), dtype=np.uint32)
    found = [(sources.ravel(),) * 3]
    for size in range(1, int(depth.max()) + 1):
        level = np.flatnonzero(depth == size).astype(np.uint32)
        above, added = parent[level], last[level][:, None]
        wanted = sources[row[above]].astype(np.int64) * genes + added
        beside = by_code[np.searchsorted(sorted_codes, wanted)].astype(np.uint32)
        sources = np.concatenate([beside, above[:, None]], axis=1)
        gained = np.concatenate([gained[row[above]], added], axis=1)
        row[level] = np.arange(len(level))
        found.append((sources.ravel(), np.repeat(level, size), gained.ravel()))
    source, target, gene = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(source, kind="stable")
    first = np.append(0, np.cumsum(np.bincount(source, minlength=len(depth)))).astype(np.uint32)
    return first, target[order], gene[order]


@kernel
def _list_subsets(
    columns: Array,
    mutations: Array,
    members: Array,
    depth: Array,
    parent: Array,
    last: Array,
    observed: Array,
) -> int:
    """Go depth first, with the samples that hold the genotype as `members[level]`.

    Returns the number of genotypes, or 0 if they do not fit in the arrays.
    """
    held = np.zeros(len(members), dtype=np.int64)
    held[0] = len(mutations)
    size, here, level, gene = 1, 0, 0, len(columns) - 1
    while level > 0 or gene >= 0:
        if level > 0 and gene == last[here]:
            here, level, gene = int(parent[here]), level - 1, gene - 1
            continue
        count = 0
        for member in range(held[level]):
            sample = members[level, member]
            members[level + 1, count] = sample
            count += columns[gene, sample]
        if count == 0:
            gene -= 1
            continue
        if size == len(depth):
            return 0
        level += 1
        depth[size], parent[size], last[size], held[level] = level, here, gene, count
        for member in range(count):
            if mutations[members[level, member]] == level:
                observed[members[level, member]] = size
        here, size, gene = size, size + 1, len(columns) - 1
    return size
