import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import scm_evam as se

MODEL = se.landscape({"WT": 1.0, "$A$": 1.2, "B": 1.1, "$A$, B": 1.35})
CELLS = se.Population(size=10**5, mutation_rate=1e-4)


def drawn(history):
    ax = se.plot_clones(history, ax=Figure().add_subplot())
    return ax, {text.get_text() for text in ax.texts}


def test_the_edge_is_the_total_and_treatment_and_relapse_are_named():
    history = se.clone_history(MODEL.intervene(se.Kill("$A$"), at=50), CELLS, 150, points=60)
    ax, texts = drawn(history)
    assert {"WT", "B", r"kill \$A\$"} <= texts
    assert ax.lines[0].get_ydata() * ax.get_ylim()[1] == pytest.approx(history.sum(axis=1))


def test_a_clone_lies_inside_its_parent():
    history = pd.DataFrame({"WT": [8, 4], "B": [0, 2], "A": [0, 2], "A, C": [0, 2]})
    ax, _ = drawn(history.rename_axis("time"))
    bottoms = [band.get_paths()[0].vertices[2, 1] * ax.get_ylim()[1] for band in ax.collections]
    assert bottoms == pytest.approx([0, 2, 4, 5, 7, 8])


def test_a_history_ends_with_extinction_or_detection():
    dead = se.clone_history(MODEL.intervene(se.Kill("B"), at=9), CELLS, 50, start="B", points=10)
    assert dead.index.tolist() == [0, 5, 9] and not dead.loc[9].any()
    assert "dies out" in drawn(dead)[0].get_title("left")
    growing = se.Population("exponential", 1000, detection_size=10**6)
    found = se.clone_history(MODEL, growing, 1000, start="B", points=40)
    assert found.index[-1] == pytest.approx(np.log(1000) / 0.1, rel=0.1)
    assert drawn(found)[0].get_yscale() == "log"


def test_another_table_is_refused():
    with pytest.raises(se.InputError, match="what clone_history gives"):
        se.plot_clones(se.sample(MODEL, 5))
