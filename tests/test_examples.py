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


def test_dowhy_recovers_the_effect_and_the_cause_from_a_clinics_columns():
    def months(smoker, drug):
        rate = 0.5 * 4**smoker * 0.25**drug
        kras = rate / (rate + 1)
        return 48 / 1.6**smoker * (1 - kras + kras / 3 / 2 + kras * 2 / 3 / 3)

    def in_hospital(smokers):
        shares = {0: 1 - smokers, 1: smokers}
        return sum(
            share * ((0.8 - 0.6 * s) * months(s, 0) + (0.2 + 0.6 * s) * months(s, 1))
            for s, share in shares.items()
        )

    true = sum(months(smoker, 1) - months(smoker, 0) for smoker in (0, 1)) / 2
    found = runpy.run_path(EXAMPLES / "smoking_study.py")
    ours, naive, adjusted, modelled, placebo = found["effects"].values()
    assert ours == pytest.approx(true) and naive < 0 < true
    # The standard error of a contrast between the arms is 1.3 months.
    assert (adjusted, modelled, placebo) == pytest.approx((true, true, 0), abs=2.6)
    causes = found["causes"]
    assert causes.pop("smoker") == pytest.approx(in_hospital(0.75) - in_hospital(0.25), abs=2)
    assert max(map(abs, causes.values())) < 2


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
