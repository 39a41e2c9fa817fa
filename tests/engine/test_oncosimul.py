"""Populations against 300 runs of OncoSimulR in each of five settings."""

import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import scm_evam as se
from scm_evam.engine.population.simulator import grown, grown_with_leaders
from scm_evam.model.genotypes import as_labels

WILD_TYPE = np.zeros((1, 5), dtype=bool)
SAMPLES = {"whole": "whole_tumour", "cell": "single_cell"}
WRONG_RULES = {
    "half of the mutations": lambda cells: replace(cells, mutation_rate=cells.mutation_rate / 2),
    "a capacity of the first size": lambda cells: replace(
        cells, size=round(cells.size * (math.e - 1))
    ),
    "no crowding": lambda cells: replace(cells, growth="exponential"),
    "no interference": lambda cells: replace(cells, size=2000),
}


def setting(shared, name, biopsy="whole"):
    folder = shared / "data/order/oncosimul"
    runs = next(
        one for one in json.loads((folder / "runs.json").read_text()) if one["name"] == name
    )
    model, stated = se.read(folder / "landscape5.csv"), runs["settings"]
    cells = se.Population(
        "mcfarland" if stated["model"] == "McFL" else "exponential",
        stated["initSize"],
        stated["mu"],
        detection_size=stated["detectionSize"],
        biopsy=biopsy,
    )
    return model.intervene(se.Kill("A")) if "killed" in name else model, cells, runs


def least_p_value(shared, name, biopsy, n, rule=lambda cells: cells):
    """Of a chi-squared test of the genotypes, and of Welch's test of any times of detection."""
    model, cells, runs = setting(shared, name, biopsy)
    tumours = grown(model, rule(cells), n, 0, runs["settings"]["finalTime"], WILD_TYPE)
    # The peer repeated the runs that died out.
    ours = Counter(as_labels(tumours.present[~tumours.extinct], model.genes))
    theirs = Counter(runs[SAMPLES[biopsy]])
    common = [genotype for genotype, count in (ours + theirs).items() if count >= 10]
    table = [[one[genotype] for genotype in common] for one in (ours, theirs)]
    rare = [one.total() - sum(row) + 0.5 for one, row in zip((ours, theirs), table, strict=True)]
    p_values = [stats.chi2_contingency(np.column_stack([table, rare])).pvalue]
    if cells.detection_size:
        times, peer = tumours.time[~tumours.extinct], runs["stop_time"]
        moments = times.mean(), times.std(), len(times), peer["mean"], peer["sd"], runs["runs"]
        p_values.append(stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue)
    return min(p_values)


@pytest.mark.parametrize("biopsy", SAMPLES)
@pytest.mark.parametrize(
    "name",
    [
        "mcfl_small_population",
        "mcfl_small_population_A_killed",
        "mcfl_clonal_interference",
        "mcfl_detection_by_size",
        "exp_detection_by_size",
    ],
)
def test_samples_agree(shared, name, biopsy):
    assert least_p_value(shared, name, biopsy, 400) > 0.003


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("mcfl_small_population", "half of the mutations"),
        ("mcfl_small_population", "a capacity of the first size"),
        ("mcfl_small_population_A_killed", "half of the mutations"),
        ("mcfl_clonal_interference", "no interference"),
        ("mcfl_detection_by_size", "no crowding"),
        ("mcfl_detection_by_size", "half of the mutations"),
        ("exp_detection_by_size", "half of the mutations"),
    ],
)
def test_a_wrong_rule_fails(shared, name, rule):
    assert least_p_value(shared, name, "whole", 200, WRONG_RULES[rule]) < 1e-5


def test_under_interference_the_same_clones_take_the_lead(shared):
    """Nearly all these tumours end alike, so their paths are the sharper test."""
    model, cells, runs = setting(shared, "mcfl_clonal_interference")

    def least(cells):
        _, leaders = grown_with_leaders(model, replace(cells, step=0.1), 200, 0, 100, WILD_TYPE)
        labels = np.array(as_labels(leaders.present, model.genes))
        p_values = []
        for clone in ("A", "B", "A, C"):
            ours = len(set(leaders.tumour[labels == clone]))
            paths = runs["path_of_maximum"].items()
            theirs = sum(count for path, count in paths if clone in path.split(" > "))
            p_values.append(stats.fisher_exact([[ours, 200 - ours], [theirs, 300 - theirs]])[1])
        return min(p_values)

    assert least(cells) > 0.003
    assert least(replace(cells, size=cells.size // 10)) < 1e-5
