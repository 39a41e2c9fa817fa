"""A contract for import-linter, whose own check for circles treats a folder as one file."""

import networkx as nx
from importlinter import Contract, ContractCheck, output


class NoCircles(Contract):
    def check(self, graph, verbose):
        imports = nx.DiGraph(
            {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
        )
        tangles = (files for files in nx.strongly_connected_components(imports) if len(files) > 1)
        circles = [nx.find_cycle(imports.subgraph(files)) for files in tangles]
        return ContractCheck(kept=not circles, metadata={"circles": circles})

    def render_broken_contract(self, check):
        for circle in check.metadata["circles"]:
            output.print_error(" -> ".join([circle[0][0], *(imported for _, imported in circle)]))
