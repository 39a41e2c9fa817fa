import runpy
from pathlib import Path

import pytest

import scm_evam as se

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_a_kill_cuts_no_edge_of_an_individual_and_a_do_cuts_two(capsys):
    runpy.run_path(EXAMPLES / "graphs.py")
    out = capsys.readouterr().out
    assert "kill A\n  replaced: parent fitness, offspring fitness\n  cut: nothing" in out
    assert "cut: mutation(A) -> offspring(A), parent(A) -> offspring(A)" in out
    assert "by the structural graph: False" in out


def test_the_three_engines_give_the_fork_the_collider_and_figure_1(capsys):
    runpy.run_path(EXAMPLES / "do_versus_conditioning.py")
    rows = [line.split()[-3:] for line in capsys.readouterr().out.splitlines() if line[:2] == "P("]
    fork, collider = [0.1, 0.1, 0.03 / 0.65], [0.5, 0.5, 0.05 / 0.55]
    for row, value in zip(
        rows, [*fork, *collider, 0.28, 0.084 / 0.65, 0.15, 0.15 / 0.65], strict=True
    ):
        assert list(map(float, row)) == pytest.approx([value] * 3, abs=0.006)


def test_both_libraries_recover_the_effect_that_the_naive_contrast_hides():
    def survival(kras):
        return 0.9 - (0.35 + 0.25 * 2 / 3) * kras / (kras + 1) - 0.1 * 0.8 / 1.8

    true = sum(share * (survival(0.3 * r) - survival(r)) for share, r in ((0.6, 0.4), (0.4, 2.4)))
    effects = runpy.run_path(EXAMPLES / "smoking_study.py")["effects"]
    ours, naive, dowhy, placebo, pgmpy = effects.values()
    assert (ours, pgmpy) == pytest.approx((true, true), abs=1e-9)
    assert (dowhy, placebo) == pytest.approx((true, 0), abs=0.02)
    assert naive < true - 0.1


def test_the_built_in_model_describes_its_cohort_and_names_no_winner(shared):
    cohort = se.read_cohort(shared / "data/cohorts/glioblastoma.csv", top=12)
    model = se.example()
    assert (model.genes, model.info["fit"]["method"]) == (tuple(cohort.columns), "auto")
    assert se.log_likelihood(model.best, cohort).sum() == pytest.approx(
        model.info["fit"]["log_likelihood"], abs=0.1
    )
    predicted = se.predict(model).marginals()
    assert predicted.to_dict() == pytest.approx(cohort.mean().to_dict(), abs=0.04)
    ranking = se.rank(model)
    assert ranking.attrs["best_target"] is None and ranking.attrs["doubt"] is None
    assert len(ranking.attrs["contenders"]) > 1
