"""The graphs of the paper's Fig. 3, before and after Kill and Inactivate, in networkx."""

from pathlib import Path

import networkx as nx

import scm_evam as se

# Fig. 3(d.2): A needs both B and C.
cbn = se.cbn({"A": ["B", "C"], "B": [], "C": []}, {"A": 2.0, "B": 1.0, "C": 0.5})
landscape = se.to_landscape(cbn)


def show_changes(title: str, model: se.SCM, intervention: se.Intervention, view: str) -> None:
    before, after = model.graph(view), model.intervene(intervention).graph(view)
    replaced = [node for node, changed in after.nodes(data="replaced") if changed]
    cut = [f"{source} -> {target}" for source, target in before.edges - after.edges]
    print(f"{title}: {intervention}")
    print(f"  replaced: {', '.join(replaced)}")
    print(f"  cut: {', '.join(sorted(cut)) or 'nothing'}")


show_changes("One individual (Fig. 3b)", landscape, se.Kill("A"), "individual")
show_changes("One individual (Fig. 3c)", landscape, se.Inactivate("A"), "individual")
# Without a fitness variable, the two cannot be told apart.
show_changes("Restrictions (Fig. 3e)", cbn, se.Kill("A"), "genes")
show_changes("Restrictions (Fig. 3e)", cbn, se.Inactivate("A"), "genes")
lung = se.read(Path(__file__).parent / "data" / "lung_mhn.csv")
show_changes("An MHN (Fig. 3g)", lung, se.Inactivate("KRAS"), "genes")

# The graph of genes leaves out the time of sampling, so ask the structural one about independence.
structural, seen = cbn.graph("structural"), ({"observed(B)"}, {"observed(C)"})
print("\nAre B and C independent in a sample?")
print("  by the graph of genes (wrong):", nx.is_d_separator(cbn.graph(), "B", "C", set()))
print("  by the structural graph:", nx.is_d_separator(structural, *seen, set()))
print("  given the time of sampling:", nx.is_d_separator(structural, *seen, {"sampling time"}))
