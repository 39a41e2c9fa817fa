"""A model's network as the text of an XMLBIF file."""

from xml.etree import ElementTree

import numpy as np

import scm_evam as se
from scm_evam_adapters.pgmpy.unrolled import tables_of
from scm_evam_adapters.shared.switched_model import SwitchedModel

_BYTES_OF_A_NUMBER = 60


def as_xmlbif(switched: SwitchedModel) -> str:
    """pgmpy's own writer turns the states +8q and -8q into one, and is slow on a large table."""
    tables = tables_of(switched)
    numbers = sum(table.values.size for table in tables.values())
    se.require_memory(numbers * _BYTES_OF_A_NUMBER, "this XMLBIF file", "use fewer genes")
    root = ElementTree.Element("BIF", VERSION="0.3")
    network = ElementTree.SubElement(root, "NETWORK")

    def write(parent: ElementTree.Element, tag: str, *texts: object) -> None:
        for text in texts:
            ElementTree.SubElement(parent, tag).text = str(text)

    write(network, "NAME", switched.model.family)
    write(network, "PROPERTY", *(f"{key} = {text}" for key, text in switched.remarks.items()))
    for node, table in tables.items():
        variable = ElementTree.SubElement(network, "VARIABLE", TYPE="nature")
        write(variable, "NAME", node)
        write(variable, "OUTCOME", *table.states)
    for node, table in tables.items():
        definition = ElementTree.SubElement(network, "DEFINITION")
        write(definition, "FOR", node)
        write(definition, "GIVEN", *table.parents)
        values = np.moveaxis(table.values, 0, -1).ravel().tolist()
        write(definition, "TABLE", " ".join(map(repr, values)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")
