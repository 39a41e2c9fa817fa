"""h-cbn's STEM.poset with its STEM.lambda. Either, or the names in STEM.prf, may be given."""

from pathlib import Path

from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile, opened
from scm_evam.files.tables.lines import lines_of
from scm_evam.model.errors import InputError
from scm_evam.model.families import cbn
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    return source.path.suffix.lower() in (".poset", ".lambda", ".prf")


def read(source: InputFile, options: Options) -> SCM:
    suffix = source.path.suffix.lower()
    poset = source.path.with_suffix(".poset") if suffix in (".lambda", ".prf") else source.path
    lambdas = source.path if suffix == ".lambda" else source.path.with_suffix(".lambda")
    for path in (poset, lambdas):
        if not path.is_file():
            raise InputError(f"an h-cbn model is a .poset and a .lambda; {path.name} is missing")
    with opened(poset) as file:
        count, relations = _poset(file)
    with opened(lambdas) as file:
        rates = _rates(file)
    if len(rates) != count + 1:
        raise InputError(
            f"{count} genes need {count + 1} rates, the first for observation, but the .lambda "
            f"file has {len(rates)}; is it truncated?"
        )
    _refuse_starting_model(source.path, relations)
    supplement = Supplement(source, options)
    genes = supplement.genes(count, () if supplement.given_genes else _names(source.path, count))
    parents: dict[str, list[str]] = {gene: [] for gene in genes}
    for needed, gene in sorted(relations):
        parents[genes[gene - 1]].append(genes[needed - 1])
    return cbn(
        parents, {gene: rate / rates[0] for gene, rate in zip(genes, rates[1:], strict=True)}
    )


def _poset(source: InputFile) -> tuple[int, set[tuple[int, int]]]:
    """The number of genes, and the pairs (i, j) for which j needs i, counted from 1."""
    first, *lines = lines_of(source)
    count, *extra = first.numbers()
    if extra or count < 1 or not count.is_integer():
        raise first.fault("a poset starts with its number of genes")
    relations: set[tuple[int, int]] = set()
    for line in lines:
        pair = line.numbers()
        if not any(pair) and line is lines[-1]:
            return int(count), relations
        if len(pair) != 2 or not all(gene.is_integer() and 1 <= gene <= count for gene in pair):
            raise line.fault(f"a relation is two genes from 1 to {count:g}, not {line.text[:60]!r}")
        relations.add((int(pair[0]), int(pair[1])))
    raise [first, *lines][-1].fault("a poset ends with a line 0; is the file truncated?")


def _rates(source: InputFile) -> list[float]:
    rates: list[float] = []
    for line in lines_of(source):
        rates += line.numbers()
        if min(rates) < 0 or not rates[0]:
            raise line.fault("a rate must be 0 or more, and that of observation above 0")
    return rates


def _refuse_starting_model(path: Path, relations: set[tuple[int, int]]) -> None:
    """A structure search leaves its starting model in place, and its result in a folder."""
    result = path.with_suffix("") / "00000.poset"
    if result.is_file():
        with opened(result) as searched:
            found = _poset(searched)[1]
        if found != relations:
            raise InputError(
                "this is the model that a structure search started from; copy its result, "
                f"{result}, over the .poset and run h-cbn again to fit the rates"
            )


def _names(path: Path, count: int) -> list[str]:
    """The names in STEM.prf, a line each after a dummy, or in STEM.label, on one line."""
    for suffix, split in ((".prf", str.splitlines), (".label", str.split)):
        if path.with_suffix(suffix).is_file():
            with opened(path.with_suffix(suffix)) as beside:
                names = [name.strip() for name in split(beside.text.rstrip())]
                if len(names) not in (count, count + 1):
                    raise InputError(f"it has {len(names)} names for {count} genes")
            return names[-count:]
    return []
