import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from tests.support.models import FAMILIES, random_mhn, subsets
from tests.support.schedules import treated_at_random, treated_models

COLLIDER = se.cbn({"A": ["B", "C"], "B": [], "C": []}, {"A": 2, "B": 1, "C": 3})


def separations_that_hold(model):
    """Check each claim on the observed nodes in the exact distribution, and count the claims.

    A fixed time stands for being given the time of sampling, where that has no causes.
    """
    graph, genes, claims = model.graph("structural"), model.genes, 0
    assert nx.is_directed_acyclic_graph(graph)
    untimed = isinstance(model.clock, se.Untimed)
    node = {gene: gene if untimed else f"observed({gene})" for gene in genes}
    times = [None] if untimed or graph.pred["sampling time"] else [None, 1, 2]
    for time in times:
        frequencies = se.compile(model).frequencies(time)
        rows = np.array(list(itertools.product((False, True), repeat=len(genes))))
        alive = frequencies.at(rows).reshape((2,) * len(genes))
        seen = alive.copy()
        seen.flat[0] += frequencies.extinct  # The observed nodes of an extinct tumour are 0.
        cases = [(seen, set())] + [(alive, {"extinct"})] * ("extinct" in graph)
        for (joint, known), (a, b) in itertools.product(cases, itertools.combinations(genes, 2)):
            for others in subsets([gene for gene in genes if gene not in (a, b)]):
                known_now = {*known, *map(node.get, others), *["sampling time"] * bool(time)}
                if nx.is_d_separator(graph, node[a], node[b], known_now):
                    kept = [genes.index(gene) for gene in (a, b, *others)]
                    table = np.einsum(joint, range(len(genes)), kept)
                    assert table[0, 0] * table[1, 1] == pytest.approx(
                        table[0, 1] * table[1, 0], abs=1e-11
                    )
                    claims += 1
    return claims


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=15)
@given(data=st.data())
def test_every_separation_that_the_structural_view_claims_holds(family, data):
    separations_that_hold(data.draw(treated_models([family], (3, 4), 2)))


def test_sparse_hazards_claim_many_separations_and_all_hold():
    claims = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        model = random_mhn(list("ABCD"), rng, observed=seed % 4 == 0, density=0.2)
        claims += separations_that_hold(treated_at_random(model, rng, seed % 3))
    assert claims > 200


def test_the_time_of_sampling_ties_unrelated_genes_and_a_collider_ties_its_parents():
    graph, pair = COLLIDER.graph("structural"), ("observed(B)", "observed(C)")
    assert not nx.is_d_separator(graph, *pair, set())
    assert nx.is_d_separator(graph, *pair, {"sampling time"})
    assert not nx.is_d_separator(graph, *pair, {"sampling time", "observed(A)"})
    blocked = COLLIDER.do({"A": 0}).graph("structural")
    assert nx.is_d_separator(blocked, *pair, {"sampling time", "observed(A)"})


def test_a_do_cuts_the_incoming_edges_and_says_so():
    graph = COLLIDER.do({"A": 0}).graph()
    assert not graph.edges
    assert graph.nodes["A"].items() >= {"cut_parents": "B, C", "replaced": True, "held": 0}.items()
    assert not graph.nodes["B"]["replaced"]
    assert COLLIDER.do({"A": 0}, at=1).graph().edges["B", "A"]["sometimes_cut"]


def test_vetoes_and_conditions_are_edges_of_their_own_kind():
    model = se.hesbcn(
        {"A": [], "B": [], "C": ["A", "B"], "D": []}, dict.fromkeys("ABCD", 1), {"C": "XOR"}
    )
    kinds = nx.get_edge_attributes(model.intervene(se.Scale("D", 2, when={"C": 1})).graph(), "kind")
    expected = dict.fromkeys(["AC", "BC"], "restriction") | dict.fromkeys(
        ["AB", "BA", "CA", "CB"], "veto"
    )
    assert {"".join(edge): kind for edge, kind in kinds.items()} == expected | {"CD": "condition"}


def test_on_a_landscape_a_kill_leaves_the_graph_whole():
    landscape = se.to_landscape(COLLIDER)
    for view in ("genes", "individual"):
        assert landscape.intervene(se.Kill("A")).graph(view).edges == landscape.graph(view).edges
        assert set(landscape.do({"A": 0}).graph(view).edges) < set(landscape.graph(view).edges)
