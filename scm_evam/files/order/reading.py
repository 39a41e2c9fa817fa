"""Reading trees, pairs and phylogenies."""

from typing import TYPE_CHECKING

from scm_evam.files.formats import PAIRS, TREES, load
from scm_evam.files.options import Names, Options
from scm_evam.files.tables.input_file import FilePath

if TYPE_CHECKING:
    from scm_evam.data.pairs import Pairs
    from scm_evam.data.trees import Trees


def read_trees(
    path: FilePath,
    genes: Names | None = None,
    *,
    top: int | None = None,
    tree_weights: FilePath | None = None,
    mutations: FilePath | None = None,
    merge_repeats: bool = False,
    format: str | None = None,
    sheet: str | None = None,
) -> "Trees":
    r"""Read tumours' trees from a table of clones, or from TreeMHN, SCITE or CONIPHER.

    Parameters
    ----------
    path : str or path
        A table with the columns patient, clone, parent and genes; TreeMHN's table or saved
        object; or a file of SCITE's or CONIPHER's, or a folder of those.
    genes : str, list of str or path, optional
        Keep these genes, in this order. If the file only numbers its mutations, they name them.
    top : int, optional
        Keep this many of the genes that the most patients have. If there are over 100 genes and
        none are chosen, 20 are kept.
    tree_weights : str or path, optional
        A table of the weights of TreeMHN's trees. By default it is the NAME_index.csv beside a
        NAME_trees.csv. Without weights, a patient's trees are equally likely.
    mutations : str or path, optional
        A table with the columns patient, cluster and gene, for trees that name no genes.
    merge_repeats : bool, default False
        Count a gene that comes twice in a lineage only where it first comes, and merge equal
        siblings. By default both are errors.
    format : {"clones", "treemhn", "scite", "conipher"}, optional
        The file's format, where that cannot be told from the file.
    sheet : str, optional
        Which sheet to take from a workbook that has several.

    Returns
    -------
    Trees
        Clones with none of the genes are dropped, and their children join the parent. Its
        `source` says in one line what was read, kept and left out.

    Raises
    ------
    InputError
        If a tree has a cycle, two roots or a repeated gene, or the file is damaged.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trees.csv")
    ...     _ = path.write_text("patient,clone,parent,genes\nP1,a,,TP53\nP1,b,a,KRAS\n")
    ...     read_trees(path)[0].lineages
    (('TP53',), ('TP53', 'KRAS'))
    """
    return load(path, Options.among(locals()), TREES)


def read_pairs(
    path: FilePath,
    genes: Names | None = None,
    *,
    top: int | None = None,
    losses: bool = False,
    before: FilePath | None = None,
    times: FilePath | None = None,
    time_scale: float | None = None,
    min_time: float | None = None,
    sheet: str | None = None,
) -> "Pairs":
    r"""Read pairs of an earlier and a later genotype, with or without the time between them.

    Parameters
    ----------
    path : str or path
        A table with the columns from and to, and perhaps time and patient. A genotype is a label
        such as "TP53, KRAS" or "WT", or a string such as 0110.
    genes : str, list of str or path, optional
        Keep these genes, in this order. For strings of 0 and 1, they name the digits.
    top : int, optional
        Keep this many of the genes that the most pairs have. If there are over 100 genes and none
        are chosen, 20 are kept.
    losses : bool, default False
        Allow a pair to lose a gene. Only the method "reversible" fits such pairs.
    before : str or path, optional
        A 0/1 table of the earlier genotypes, as HyperTraPS takes it. `path` is then the table of
        the later ones, row for row.
    times : str or path, optional
        For a 0/1 table, a file that has each pair's time on a line. Without `before`, every pair
        starts at the wild type.
    time_scale : float, optional
        A factor on all the times.
    min_time : float, optional
        Raise shorter times to this, after scaling. No gene can change in a time of 0.
    sheet : str, optional
        Which sheet to take from a workbook that has several.

    Returns
    -------
    Pairs
        Its `source` says in one line what was read, kept and left out.

    Raises
    ------
    InputError
        If a pair loses a gene, a time is negative, or the file is damaged.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pairs.csv")
    ...     _ = path.write_text('from,to,time\nWT,TP53,2\nTP53,"TP53, KRAS",0.5\n')
    ...     read_pairs(path)
    <2 pairs (all timed) and 2 genes>
    """
    return load(path, Options.among(locals()), PAIRS)


def read_phylogeny(
    newick: FilePath,
    tips: FilePath,
    *,
    genes: Names | None = None,
    top: int | None = None,
    drop_tips: bool = False,
    time_scale: float | None = None,
    min_time: float | None = None,
    missing: str | None = None,
) -> "Pairs":
    r"""Read a phylogeny and its tips' genotypes, as a pair for each branch.

    Ancestors are inferred as HyperTraPS-CT infers them: an ancestor has a gene if all its children
    do. A fit without losses then treats them as observed. The root is left where the file has it.

    Parameters
    ----------
    newick : str or path
        One rooted tree, in Newick's or Nexus's notation. The lengths of its branches are the times.
    tips : str or path
        A table of 0 and 1, whose first column names the tips.
    genes : str, list of str or path, optional
        Keep these genes, in this order.
    top : int, optional
        Keep this many of the commonest genes.
    drop_tips : bool, default False
        Drop the tips that have no row. By default they are errors.
    time_scale : float, optional
        A factor on the lengths of all branches.
    min_time : float, optional
        Raise shorter branches to this length, after scaling. No gene can change in a time of 0.
    missing : {"drop_samples", "drop_genes", "zero"}, optional
        What to do about cells that were not profiled. By default they are errors.

    Returns
    -------
    Pairs
        They keep the tree itself as `phylogeny`, which the method "reversible" uses instead.

    Raises
    ------
    InputError
        If a tip has no row or two, or a file is damaged.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     newick, tips = pathlib.Path(folder, "tree.nwk"), pathlib.Path(folder, "tips.csv")
    ...     _ = newick.write_text("(x:1,y:2);")
    ...     _ = tips.write_text("sample,A,B\nx,1,0\ny,1,1\n")
    ...     read_phylogeny(newick, tips).to_frame()
      patient from    to  time
    0       x    A     A   1.0
    1       y    A  A, B   2.0
    """
    return load(newick, Options.among(locals(), format="newick"), PAIRS)
