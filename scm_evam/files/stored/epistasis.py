"""A fitness with epistasis in JSON. Thousands of residuals are packed, as base64."""

from base64 import b64encode
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from scm_evam.files.stored.json_values import ByName, Number, Object, converted
from scm_evam.files.tables.input_file import at
from scm_evam.model.errors import InputError
from scm_evam.model.mechanisms import Epistasis, Table


class _Residual(Struct, forbid_unknown_fields=True):
    """Each genotype takes whole bytes, with the first gene as the highest bit."""

    genotypes: bytes
    values: bytes
    default: Number = 0.0


REQUIRED = {"additive": ByName[Number], "pairwise": list[list[Number]]}
OPTIONAL = {"residual": Object}


def epistasis(
    additive: Mapping[str, float], pairwise: list[list[float]], residual: Object | None = None
) -> Epistasis:
    genes = tuple(additive)
    if [len(row) for row in pairwise] != [*range(len(genes))]:
        raise InputError("pairwise: each gene needs a row, with a number for each gene before it")
    below = np.zeros((len(genes), len(genes)))
    below[np.tril_indices(len(genes), -1)] = [effect for row in pairwise for effect in row]
    with at("residual"):
        table = None if residual is None else _unpacked(converted(residual, _Residual), genes)
    return Epistasis(genes, np.array([*additive.values()]), below + below.T, table)


def _unpacked(residual: _Residual, genes: Sequence[str]) -> Table:
    (count, spare), width = divmod(len(residual.values), 8), -(-len(genes) // 8)
    if spare or len(residual.genotypes) != count * width:
        raise InputError(f"each genotype takes {width} bytes, and needs a value of 8 bytes")
    octets = np.frombuffer(residual.genotypes, np.uint8).reshape(count, width)
    rows = np.unpackbits(octets, axis=1, count=len(genes)).view(bool)
    return Table(genes, rows, np.frombuffer(residual.values, "<f8"), residual.default)


def arguments_of(fitness: Epistasis) -> Object:
    arguments: Object = {
        "additive": dict(zip(fitness.parents, fitness.additive.tolist(), strict=True)),
        "pairwise": [tuple(row[:gene]) for gene, row in enumerate(fitness.pairwise.tolist())],
    }
    if (table := fitness.residual) is not None:
        arguments["residual"] = {
            "genotypes": b64encode(np.packbits(table.genotypes, axis=1).tobytes()).decode(),
            "values": b64encode(table.values.astype("<f8").tobytes()).decode(),
            "default": table.default,
        }
    return arguments
