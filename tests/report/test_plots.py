import io
import itertools
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import scm_evam as se
from scm_evam.analysis.paths import likeliest_paths
from scm_evam.model.mechanisms.epistasis import Epistasis, Fixation
from scm_evam.report.plots.saving import rendered
from tests.support.models import FAMILIES, random_dag, random_mhn, random_model
from tests.support.schedules import treated_models
from tests.support.verdicts import apart, disagreeing

ODD = ["<b>&amp;", "$x^2$", "a\"'[1]", "_under", r"back\$"]
LONG = [f"a rather long alteration {number} (gain)" for number in range(20)]
PLOTS = {
    "graph": lambda model, **ax: se.plot_graph(model.do({model.genes[0]: 0}), **ax),
    "effects": se.plot_effects,
    "ranking": lambda model, **ax: se.plot_ranking(se.rank(model), **ax),
    "comparison": lambda model, **ax: se.plot_comparison(
        se.compare(model, model.genes[1]), "gene", **ax
    ),
    "paths": lambda model, **ax: se.plot_paths(model, model.do({model.genes[1]: 0}), steps=4, **ax),
    "course": lambda model, **ax: se.plot_course(model, model.genes, **ax),
}


def axes():
    return Figure((8, 6)).subplots()


def written(plot):
    svg = ElementTree.parse(io.BytesIO(rendered(plot, "svg")))
    return [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_takes_axes_and_returns_them_or_makes_its_own(name):
    model, ax = random_model("omhn", 4, 0), axes()
    assert PLOTS[name](model, ax=ax) is ax
    assert ax.has_data() or ax.texts
    assert PLOTS[name](model).figure is plt.gcf()


@pytest.mark.parametrize("name", PLOTS)
def test_names_stay_text(name):
    model = random_mhn(ODD, np.random.default_rng(0))
    text = "\n".join(written(lambda: PLOTS[name](model)))
    assert [gene for gene in ODD if gene not in text] == []


@pytest.mark.parametrize("name", ["graph", "effects", "ranking", "comparison", "paths"])
def test_twenty_long_names_do_not_cover_each_other(name):
    rng, drawn = np.random.default_rng(0), []
    dag = se.cbn(random_dag(LONG, rng, 2), dict.fromkeys(LONG, 1))
    model = random_mhn(LONG, rng, density=0.1) if name == "effects" else dag
    rendered(lambda: drawn.append(PLOTS[name](model)) or drawn[0], "png")
    drawn[0].figure.draw_without_rendering()
    labels = [*drawn[0].texts, *drawn[0].get_yticklabels(), *drawn[0].get_xticklabels()]
    boxes = [label.get_window_extent() for label in labels if "alteration" in label.get_text()]
    assert len(boxes) > 8
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_the_graph_shows_relations_cut_edges_and_the_intervention():
    model = se.hesbcn(
        {"A": [], "B": [], "C": ["A", "B"], "D": ["A", "B"]},
        dict.fromkeys("ABCD", 2),
        {"C": "XOR", "D": "OR"},
    )
    text = written(lambda: se.plot_graph(model.intervene(se.Kill("D"))))
    assert {"XOR · rate 2", "OR · rate 2", "kill D", "veto (XOR)"} <= set(text)
    assert text.count("×") == 2
    for intervention, cuts in ((se.Kill("A"), 0), (se.Inactivate("A"), 2)):
        treated = se.to_landscape(model).intervene(intervention)
        assert written(lambda t=treated: se.plot_graph(t, "individual")).count("×") == cuts


@settings(max_examples=15)
@given(treated_models(), st.sampled_from(["genes", "structural"]))
def test_any_treated_model_has_all_its_nodes_drawn(model, view):
    labels = {text.get_text() for text in se.plot_graph(model, view, ax=axes()).texts}
    assert labels >= {label for _, label in model.graph(view).nodes(data="label")}


def test_the_heat_map_has_the_affected_gene_in_the_row():
    log_theta = pd.DataFrame([[0, np.log(3)], [0, np.log(0.5)]], list("AB"), list("AB"))
    cells = {
        text.get_position(): text.get_text() for text in se.plot_effects(se.mhn(log_theta)).texts
    }
    assert cells == {(0, 0): "1", (1, 0): "3", (1, 1): "0.5"}


def test_the_ranking_has_its_line_and_intervals_and_keeps_the_worst_in_view():
    ranking = se.rank(se.example("figure1")).assign(low=-0.5, high=0.25)
    ranking.attrs.update(uncertainty="bootstrap", replicates=10)
    ax = se.plot_ranking(ranking)
    assert ax.lines[0].get_xdata()[0] == pytest.approx(1.25)
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([0.75, 1.5])
    pairs = se.rank(random_model("mhn", 9, 0), "genotype", focal="A", size=2)
    shown = [label.get_text() for label in se.plot_ranking(pairs).get_yticklabels()]
    assert (len(shown), shown[-1]) == (25, pairs.index[-1].replace(", ", " + "))


@pytest.mark.parametrize("model", [se.example("figure1"), disagreeing()])
def test_a_ranking_is_drawn_whatever_was_joined_to_it(model):
    table = se.rank(model)
    drugs = pd.DataFrame({"drug": ["x", "y"]}, pd.Index(["A", "B"], name="target"))
    for changed in (
        table.join(drugs),
        table.reset_index().merge(drugs.reset_index(), how="left"),
        pd.concat([table, drugs], axis=1),
        table.assign(note="x").sort_index(ascending=False),
    ):
        ax = se.plot_ranking(changed, ax=axes())
        labels = [label.get_text() for label in ax.get_yticklabels()]
        assert labels == list(table.index.drop("(none)"))
        assert ax.lines[0].get_xdata()[0] == pytest.approx(table["value"]["(none)"])


def test_an_ensembles_course_is_the_mean_of_its_members():
    ensemble = se.Ensemble([apart(A=1, B=2), apart(A=0.2, B=0.1)], [3, 1])
    ax = se.plot_course(ensemble, "A", at=1, last=2)
    times = np.array(ax.lines[0].get_xdata())
    expected = 0
    for weight, rate_a, rate_b in ((0.75, 1, 2), (0.25, 0.2, 0.1)):
        a, b = 1 - np.exp(-rate_a * times), 1 - np.exp(-rate_b * times)
        after = [a + b, b * np.exp(-rate_a), b]
        expected = expected + weight * np.where(times < 1, a + b, after)
    assert np.array([line.get_ydata() for line in ax.lines[:3]]) == pytest.approx(
        expected, abs=0.04
    )


def test_a_simulated_course_in_steps_is_the_exact_one():
    model = random_model("hypertraps", 4, 0)
    exact, simulated = (
        np.array([line.get_ydata() for line in se.plot_course(one, "A", at=2).lines[:3]])
        for one in (model, se.Ensemble([model] * 2))
    )
    assert simulated == pytest.approx(exact, abs=0.1)


def test_an_ensembles_effects_are_those_of_a_member_that_has_some():
    assert "not its best model" in se.plot_effects(disagreeing()).get_title("left")


def test_the_course_has_its_closed_form():
    ax = se.plot_course(se.cbn({"A": [], "B": []}, {"A": 1, "B": 2}), "A", at=1, last=2)
    a, b = 1 - np.exp(-2), 1 - np.exp(-4)
    assert [line.get_ydata()[-1] for line in ax.lines[:3]] == pytest.approx([a + b, b / np.e, b])
    assert "63% extinct" in ax.get_legend().texts[1].get_text()


@pytest.mark.parametrize("family", FAMILIES)
def test_paths_add_up_to_the_hitting_probabilities_and_the_likeliest_come_first(family):
    model = random_model(family, 4, 2).do({"D": 0})
    paths = likeliest_paths(model, model.branches[0], None, 2, 100)
    totals = (
        pd.Series([p.chances[-1] for p in paths])
        .groupby([", ".join(sorted(p.genes)) for p in paths])
        .sum()
    )
    hits = se.compile(model).hitting()
    assert totals.tolist() == pytest.approx([hits[genotype] for genotype in totals.index])
    assert (
        likeliest_paths(model, model.branches[0], None, 2, 2)
        == sorted(paths, key=lambda p: -p.chances[-1])[:2]
    )


def test_paths_of_a_chance_and_of_a_tumour_that_dies():
    model = se.cbn({"A": [], "B": [], "C": []}, {"A": 1, "B": 1, "C": 3})
    treated = model.intervene(se.Chance(se.Kill("A"), 0.3))
    text = written(lambda: se.plot_paths(treated, start="A"))
    assert {"70% of tumours: untreated", "75%", "30% of tumours: kill A", "extinct"} <= set(text)


def test_the_study_has_a_panel_for_each_objective():
    table = se.evaluate(truths="nk", genes=4, replicates=3, methods="ot", sizes=1, workers=1)
    panels = se.plot_study(table, ax=axes()).child_axes
    expected = table.query("objective == 'mutations'").groupby("method", sort=False)["tau"].mean()
    assert len(panels) == 3
    assert panels[1].lines[0].get_xdata() == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize(
    ("plot", "reason"),
    [
        (lambda: se.plot_course(se.example("figure1"), "A"), "untimed"),
        (lambda: se.plot_paths(se.example().do({"NF1(M)": 0}, at=1)), "depend on the time"),
        (lambda: se.plot_ranking(se.compare(se.example("figure1"), "C")), "what rank gives"),
        (lambda: se.plot_comparison(se.rank(se.example("figure1"))), "what compare gives"),
        (lambda: se.plot_ranking(se.rank(se.example("figure1"))[["rank"]]), "column value"),
        (lambda: se.plot_graph(se.example(), ax=Figure()), "one matplotlib Axes"),
        (lambda: se.plot_graph(se.example(), genes="TP53"), "did you mean"),
        (lambda: se.plot_graph(random_model("ot", 400, 0)), "too many to draw"),
    ],
)
def test_what_cannot_be_drawn_says_why(plot, reason):
    with pytest.raises(se.InputError, match=reason):
        plot()


def test_a_fitted_landscape_shows_its_effects_on_fitness():
    fitness = Epistasis("AB", [0.01, 0.02], [[0, -0.005], [-0.005, 0]])
    model = se.SCM({gene: Fixation(gene, fitness) for gene in "AB"} | {"fitness": fitness})
    cells = [text.get_text() for text in se.plot_effects(model).texts]
    assert cells == ["+1.00", "-0.50", "-0.50", "+2.00"]
    assert [text.get_text() for text in se.plot_graph(model).get_legend().texts] == ["inhibits ⊣"]


def test_losses_are_drawn_with_what_acts_on_them():
    model = se.reversible(apart(A=1, B=1), {"A": 0.3, "B": se.Hazards(0, ("A",), (np.log(4),))})
    assert {"reverts at 0.3", "B reverts", "promotes →"} <= set(
        written(lambda: se.plot_graph(model))
    )


def test_one_patients_ranking_is_drawn_without_the_kills_that_win_by_definition():
    ax = se.plot_ranking(se.rank(apart(A=1, B=3, C=1), start="A"), ax=axes())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["B", "C"]
