"""Gene names, and genotypes as labels, boolean rows and sortable keys."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scm_evam.model.errors import InputError, nearest_or_all

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Genotype = str | Iterable[str]
Condition = tuple[tuple[str, int], ...]

WILD_TYPE = "WT"
FITNESS = "fitness"
EXTINCT = "(extinct)"
NO_TARGET = "(none)"
RESERVED = (WILD_TYPE, FITNESS, EXTINCT, NO_TARGET, "extinct")


def checked_names(names: Iterable[Any]) -> tuple[str, ...]:
    """The names of a model's genes: at least one, all distinct, each fit to stand in a label."""
    genes = tuple(names)
    if not genes:
        raise InputError("a model needs at least one gene")
    for gene in genes:
        if not isinstance(gene, str) or not gene or gene != gene.strip():
            raise InputError(f"a gene's name must be text with no space around it, not {gene!r}")
        if "," in gene:
            raise InputError(f"gene {gene!r} has a comma, which separates genes in a genotype")
        if gene in RESERVED:
            raise InputError(f"{gene!r} is reserved and cannot name a gene; rename it")
    if len(set(genes)) < len(genes):
        raise InputError(f"gene {Counter(genes).most_common(1)[0][0]!r} is listed more than once")
    return tuple(map(str, genes))


def require_known(names: Iterable[Any], genes: Collection[str], where: str = "") -> None:
    """Refuse the first name that is not a gene, and suggest the nearest."""
    for name in names:
        if name in genes:
            continue
        hint = nearest_or_all(str(name), genes, "the genes are")
        if is_run_together(str(name), genes):
            hint = "separate genes with commas"
        raise InputError(f"unknown gene {name!r}{where and ' in ' + where}; {hint}")


def is_run_together(name: str, genes: Collection[str]) -> bool:
    """Whether a name is other names run together, as AB or A+B beside A and B."""
    spellings = (list(name), name.split(), re.split(r"\s*[;+&|/_:-]\s*", name))
    return any(len(set(parts)) > 1 and all(map(genes.__contains__, parts)) for parts in spellings)


def names_in(genotype: Genotype) -> tuple[str, ...]:
    """The genes of a label or a collection.

    >>> names_in("B, A"), names_in("WT")
    (('B', 'A'), ())
    """
    if isinstance(genotype, str):
        names = [name.strip() for name in genotype.split(",")]
    elif isinstance(genotype, Set):  # A set's own order changes from run to run.
        names = sorted(genotype, key=str)
    elif isinstance(genotype, Iterable) and not isinstance(genotype, Mapping):
        names = list(genotype)
    else:
        raise InputError(f"a genotype is a label such as 'A, B' or a list, not {genotype!r}")
    return () if names in ([WILD_TYPE], [""]) else tuple(dict.fromkeys(names))


def as_rows(genotypes: Iterable[Genotype], genes: Sequence[str]) -> Bools:
    """A row for each genotype and a column for each gene."""
    column = {gene: index for index, gene in enumerate(genes)}
    listed = [names_in(genotype) for genotype in genotypes]
    names = [name for genotype in listed for name in genotype]
    require_known(names, column)
    present = np.zeros((len(listed), len(genes)), dtype=bool)
    rows = [row for row, genotype in enumerate(listed) for _ in genotype]
    present[rows, [column[name] for name in names]] = True
    return present


def as_labels(present: Bools, genes: Sequence[str]) -> list[str]:
    """The label of each row, with genes in the given order."""
    joined = np.full(len(present), "", dtype=object)
    # Eight genes at a time: a million labels then take three joins each.
    for byte, codes in enumerate(np.packbits(present, axis=1, bitorder="little").T):
        parts = [""]
        for gene in genes[8 * byte : 8 * byte + 8]:
            parts += [f"{part}, {gene}" for part in parts]
        joined += np.array(parts, dtype=object)[codes]
    return [label[2:] or WILD_TYPE for label in joined]


def as_keys(present: Bools) -> NDArray[Any]:
    """One sortable value for each row, of any width. Gaining a gene raises the key."""
    rows, width = present.shape
    padded = np.zeros((rows, max(64, -(-width // 8) * 8)), dtype=bool)
    padded[:, :width] = present
    packed = np.packbits(padded.ravel())
    return (
        packed.view(">u8").astype(np.uint64) if width <= 64 else packed.view(f"S{-(-width // 8)}")
    )


def as_numbers(present: Bools) -> Ints:
    """Each row of up to 50 genes as a binary number, the first gene being the highest bit."""
    # In floats, since only their product is vectorised.
    powers = 1 << np.arange(present.shape[1])[::-1]
    powers = powers.astype(np.float32 if len(powers) <= 24 else np.float64)
    return (present.astype(powers.dtype) @ powers).astype(np.intp)


def find(sorted_keys: NDArray[Any], present: Bools) -> Ints:
    """The position of each row among `sorted_keys`, or -1."""
    return find_keys(sorted_keys, as_keys(present))


def find_keys(sorted_keys: NDArray[Any], keys: NDArray[Any]) -> Ints:
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    position = np.minimum(np.searchsorted(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[position] == keys, position, -1)


def distinct(present: Bools) -> tuple[Bools, Ints]:
    """The distinct rows in order of key, and which of them each row is."""
    _, first, inverse = np.unique(as_keys(present), return_index=True, return_inverse=True)
    return present[first], inverse


def reading_order(present: Bools) -> Ints:
    """The order that lists genotypes by their number of genes, and then by gene."""
    return np.lexsort((as_keys(~present), present.sum(axis=1)))


def all_genotypes(genes: int) -> Bools:
    """Every genotype of so many genes, in order of key. Small ones are shared and read-only."""
    return _shared_genotypes(genes) if genes <= 12 else _count_in_binary(genes)


def _count_in_binary(width: int) -> Bools:
    octets = np.arange(1 << width, dtype=">u4").view(np.uint8)
    return np.unpackbits(octets).reshape(-1, 32)[:, 32 - width :].astype(bool)


@cache
def _shared_genotypes(genes: int) -> Bools:
    present = _count_in_binary(genes)
    present.flags.writeable = False
    return present


def as_condition(states: Mapping[str, int] | Condition | None, what: str) -> Condition:
    """A mapping such as {"A": 1, "B": 0} as a sorted tuple."""
    if not isinstance(states, Mapping | tuple | None):
        raise InputError(f"{what} must map genes to 0 or 1, as in {{'A': 1}}, not {states!r}")
    pairs = dict(states or ())
    for gene, state in pairs.items():
        if state not in (0, 1):
            raise InputError(f"{what} sets {gene!r} to {state!r}; a gene is 0 or 1")
    return tuple(sorted(((gene, int(state)) for gene, state in pairs.items()), key=str))
