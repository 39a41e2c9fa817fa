"""From trees as a file gives them to checked trees of the chosen genes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scm_evam.data.trees import ROOT, Tree, Trees, from_the_root, place_of, tidied
from scm_evam.files.options import Options
from scm_evam.files.order.choice import chosen_genes
from scm_evam.files.supplement import GENES
from scm_evam.files.tables.input_file import at
from scm_evam.model.errors import InputError, Message, Parameter, TooLargeError, counted

# A chain of 3,200 mutations reaches this, and so do 500,000 clones of ten.
MOST_CARRIED = 5_000_000


@dataclass(frozen=True)
class Draft:
    """Clones by name, in any order. One may have no driver, and the root's parent is None."""

    patient: str
    name: str
    parent_of: Mapping[str, str | None]
    drivers_of: Mapping[str, Sequence[str]]
    weight: float = 1

    @property
    def place(self) -> str:
        return place_of(self.patient, self.name)


def link(parent_of: dict[str, str | None], clone: str, parent: str | None) -> None:
    """Record a clone's parent. A clone that is its own parent is a root."""
    parent = None if parent == clone else parent
    if parent_of.setdefault(clone, parent) != parent:
        first, second = parent_of[clone] or "none", parent or "none"
        raise InputError(f"{clone!r} has two parents, {first!r} and {second!r}")


def with_roots(parent_of: Mapping[str, str | None]) -> dict[str, str | None]:
    """For a list of edges, in which a root appears only as a parent."""
    return dict.fromkeys(filter(None, parent_of.values())) | dict(parent_of)


def numbered_genes(count: int, options: Options, remarks: list[str]) -> tuple[str, ...]:
    """Names for the mutations 1 to `count`. There may be more genes than the trees show."""
    if count > 100_000 or 0 < len(options.gene_names) < count:
        raise InputError(
            f"the mutations are numbered up to {count:,}; name them all, in order, with ", GENES
        )
    if not options.gene_names:
        remarks.append(Message("genes are numbered: name them with ", GENES))
    return options.gene_names or tuple(f"G{k + 1}" for k in range(count))


def trees_of(
    drafts: Sequence[Draft], options: Options, remarks: list[str], genes: Sequence[str] = ()
) -> Trees:
    """The genes are in order of name, unless the file has its own list of `genes`."""
    seen = {(d.patient, gene) for d in drafts for some in d.drivers_of.values() for gene in some}
    carriers = Counter(gene for _, gene in seen)
    kept = chosen_genes({g: carriers[g] for g in genes or sorted(carriers)}, options, remarks)
    totals: dict[str, float] = defaultdict(float)
    for draft in drafts:
        totals[draft.patient] += draft.weight
    wanted, merges = set(kept), bool(options.merge_repeats)
    trees = [_tree(draft, wanted, totals[draft.patient], merges) for draft in drafts]
    listed = (gene for d in drafts for some in d.drivers_of.values() for gene in some)
    merged = sum(gene in wanted for gene in listed)
    merged -= sum(len(drivers) for tree in trees for drivers in tree.drivers)
    if merged:
        remarks.append(f"{counted(merged, 'repeat')} in a lineage or among siblings merged")
    if bare := sum(not tree.drivers for tree in trees):
        remarks.append(f"{counted(bare, 'tree')} with none of the genes, which a fit leaves out")
    return Trees(kept, tuple(trees))


def _tree(draft: Draft, genes: set[str], total_weight: float, merges: bool) -> Tree:
    with at(draft.place):
        clones = from_the_root(draft.parent_of)
    position = {None: ROOT} | {clone: k for k, clone in enumerate(clones)}
    parents = [position[draft.parent_of[clone]] for clone in clones]
    listed = [draft.drivers_of.get(clone, ()) for clone in clones]
    carried = {ROOT: 0}
    for clone, parent in enumerate(parents):
        carried[clone] = carried[parent] + len(listed[clone])
    if sum(carried.values()) > MOST_CARRIED:
        raise TooLargeError(
            f"{draft.place}: its clones carry over {MOST_CARRIED:,} mutations in all; list only "
            "the drivers"
        )
    drivers = [tuple(gene for gene in some if gene in genes) for some in listed]
    if not merges:
        # Only the file's own repeats are faults, so a mark stands in for the genes left out.
        marked = [
            kept if len(kept) == len(some) else (*kept, f", {clone}")
            for clone, kept, some in zip(clones, drivers, listed, strict=True)
        ]
        try:
            Tree(draft.patient, draft.name, *tidied(parents, marked, merges=False))
        except InputError as error:
            advice = "; mend the tree, or count such repeats once with "
            raise InputError(error.message, advice, Parameter("merge_repeats", True)) from None
    return Tree(draft.patient, draft.name, *tidied(parents, drivers), draft.weight / total_weight)
