import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, kendalltau

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.engine.workers import as_finished, in_order
from scm_evam.fitting.methods import FAMILIES
from scm_evam.fitting.uncertainty import refitted
from scm_evam.model.walks import hypertraps_from_parameters
from tests.support.models import random_model

COHORT = se.sample(random_model("mhn", 4, 2), 200)
SPREAD = ["low", "high", "p_best"]


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def test_the_interval_of_one_gene_is_the_binomials():
    cohort = pd.DataFrame({"A": [1] * 30 + [0] * 70})
    table = se.bootstrap(cohort, "hyperhmm", n=600, workers=1)
    expected = [*(-binom.ppf([0.975, 0.025], 100, 0.3) / 100), 1]
    assert table.loc["A", SPREAD].tolist() == pytest.approx(expected, abs=0.015)
    assert table.loc["(none)", SPREAD].tolist() == [0, 0, 0]


@pytest.mark.parametrize("method", FAMILIES)
def test_a_bootstrap_ranks_the_ensemble_of_its_refits(method):
    rare = COHORT.assign(E=[1] + [0] * 199)
    table = se.bootstrap(rare, method, "wild_type", n=4, seed=1, workers=1, targets="A, C, E")
    refits = refitted(Cohort.from_frame(rare), method, 4, 1, {}, workers=1)
    each = [se.rank(member, "wild_type", targets="A, C, E")["value"] for member in refits.members]
    assert table["value"].to_dict() == pytest.approx((sum(each) / 4).to_dict())
    assert {member.family for member in refits.members} == {method}
    assert (table["low"] < table["high"]).any()
    whole = se.fit(rare, method, seed=1, **({"draws": 0} if method == "hypertraps" else {}))
    assert se.predict(refits.best)["WT"] == pytest.approx(se.predict(whole)["WT"])
    assert (table.attrs["uncertainty"], table.attrs["replicates"]) == ("bootstrap", 4)
    assert table.attrs["fit"]["method"] == method
    assert table["p_best"].sum() == pytest.approx(1)
    assert table.loc["E", "p_best"] == 0


@pytest.mark.parametrize("method", ["mhn", "omhn", "landscape", "cbn"])
def test_a_bootstrap_holds_the_effects_of_a_truth_of_its_family(method):
    truth = se.cbn({"A": [], "B": [], "C": ["A"]}, {"A": 2, "B": 0.7, "C": 1.5})
    table = se.bootstrap(se.sample(truth, 500), method, n=40, workers=1)
    # By the race of each gene with sampling: P(A) = 2/3, P(C) = 2/3 · 3/5, P(B) = 7/17.
    effects = pd.Series({"A": -2 / 3 - 2 / 5, "B": -7 / 17, "C": -2 / 5})
    low, high = table.loc[effects.index, "low"], table.loc[effects.index, "high"]
    assert effects.between(low - 0.02, high + 0.02).all()
    # A network can also explain the cohort by C bringing A at once, so A's interval is wide.
    assert (high - low).drop("A").max() < 0.4
    assert high.max() < -0.2 and table.index[0] == "A"


def test_the_bootstrap_of_the_default_method_is_its_ensemble():
    table = se.bootstrap(COHORT, "auto", n=6, workers=1)
    assert table.equals(se.rank(se.fit(COHORT, members=6)))


def test_rank_n_counts_the_tumours_of_each_refit():
    table = se.bootstrap(COHORT, "ot", n=3, workers=1, rank_method="simulate", rank_n=50)
    assert table.attrs["draws"] == 150


def test_one_seed_gives_one_result_on_any_workers(scheduler):
    alone = se.bootstrap(COHORT, "mhn", n=8, workers=1)
    for engine in ({"workers": 2}, {"scheduler": scheduler}):
        assert se.bootstrap(COHORT, "mhn", n=8, **engine).equals(alone)
    assert not se.bootstrap(COHORT, "mhn", n=8, seed=1, workers=1)[SPREAD].equals(alone[SPREAD])


def test_workers_keep_items_apart_and_raise_errors(scheduler):
    for engine in ({"workers": 1}, {"workers": 2}, {"scheduler": scheduler}):
        assert in_order(len, [(len, "abc"), [], "x", "x"], "Testing", **engine) == [2, 0, 1, 1]
        assert in_order(len, [], "Testing", **engine) == []
        with pytest.raises(ValueError):
            in_order(math.sqrt, [4, -1], "Testing", **engine)


def test_a_result_arrives_while_earlier_items_still_run(scheduler, tmp_path):
    def wait_for(path):
        import time

        return any(path.exists() or time.sleep(0.02) for _ in range(1000))

    for number, engine in enumerate(({"workers": 2}, {"scheduler": scheduler})):
        signal = tmp_path / str(number)
        results = as_finished(wait_for, [signal, tmp_path], "Testing", **engine)
        assert next(results) == (1, True)
        signal.touch()
        assert list(results) == [(0, True)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 1}, "refits"),
        ({"workers": 0}, "workers"),
        ({"penalty": 0.1}, "fit_options"),
        ({"fit_options": 0.1}, "mapping"),
        ({"n": 100_000, "targets": "Z"}, "unknown gene 'Z'"),
        ({"workers": 2, "scheduler": "anything"}, "not both"),
    ],
)
def test_a_bad_bootstrap_is_refused(options, message):
    with pytest.raises(se.InputError, match=message):
        se.bootstrap(COHORT, "mhn", **options)


def two_genes(chances_of_a):
    draws = [[math.log(p), math.log(1 - p)] for p in chances_of_a]
    return se.Ensemble(hypertraps_from_parameters(["A", "B"], draw, 1, [0, 1, 0]) for draw in draws)


def test_a_posterior_gives_quantiles_and_shares_ties():
    # One step, so a kill takes away just this much.
    chances = [0.5, *np.linspace(0.51, 0.9, 79), *np.linspace(0.1, 0.49, 20)]
    model = two_genes(chances)
    table = se.rank_posterior(model)
    expected = [*-np.quantile(chances, [0.975, 0.025], method="weibull"), 0.795]
    assert table.loc["A", SPREAD].tolist() == pytest.approx(expected)
    assert (table.attrs["uncertainty"], table.attrs["replicates"]) == ("posterior", 100)
    assert se.rank_posterior(model, direction="max").loc["(none)", "p_best"] == 1


def test_the_draws_are_treated_as_the_model_is():
    table = se.rank_posterior(two_genes([0.8, 0.8]).intervene(se.Scale("A", 0.1)))
    assert table.loc["A", SPREAD].tolist() == pytest.approx([-0.08, -0.08, 0])


def test_a_drifting_posterior_shows_in_r_hat():
    steady = np.random.default_rng(0).uniform(0.2, 0.8, 80)
    assert se.rank_posterior(two_genes(steady)).attrs["r_hat"] < 1.1
    assert se.rank_posterior(two_genes(np.sort(steady))).attrs["r_hat"] > 2
    assert se.rank_posterior(two_genes([0.3] * 20)).attrs["r_hat"] == 1
    assert se.rank_posterior(two_genes([0.3, 0.4])).attrs["r_hat"] is None


def test_a_model_without_draws_is_refused():
    with pytest.raises(se.InputError, match="no posterior draws"):
        se.rank_posterior(se.fit(COHORT, "hypertraps", draws=0))


def test_methods_stand_side_by_side_with_their_agreement():
    result = se.rank_methods(COHORT, ["MHN", "ot", "hyperhmm"], fit_options={"penalty": 0.3})
    mhn, ot = se.rank(se.fit(COHORT, "mhn", penalty=0.3)), se.rank(se.fit(COHORT, "ot"))
    assert result.effects["mhn"].to_dict() == mhn["effect"].to_dict()
    assert result.ranks["ot"].to_dict() == ot["rank"].to_dict()
    assert result.ranks.mean(axis=1).is_monotonic_increasing
    for a, b in (("mhn", "ot"), ("hyperhmm", "mhn"), ("ot", "ot")):
        assert result.tau.loc[a, b] == pytest.approx(
            kendalltau(result.ranks[a], result.ranks[b])[0]
        )


def test_an_option_that_no_method_takes_is_refused():
    with pytest.raises(se.InputError, match="none of the methods"):
        se.rank_methods(COHORT, ["ot", "hyperhmm"], fit_options={"penalty": 0.3})
