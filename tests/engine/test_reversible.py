"""Models with losses, against a dense exponential, closed forms and simulation."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import scm_evam as se
from tests.support.losses import LosingReference, treated_reversible_models
from tests.support.reference import assert_matches, assert_sample_fits, shares

TIMES = [None, 0.3, [0.1, 0.4, 2.5], 3000.0, "stationary"]


@settings(max_examples=40)
@given(treated_reversible_models(), st.sampled_from(TIMES))
def test_a_dense_exponential_and_simulation_agree(model, time):
    expected = LosingReference(model).frequencies(time)
    assert_matches(se.compile(model).frequencies(time), expected, 1e-9)
    if time != 3000:
        assert_sample_fits(shares(se.sample(model, 4000, time=time)), expected, 4000)


@settings(max_examples=12)
@given(treated_reversible_models(), st.sampled_from([0, 0.5]))
def test_hitting_probabilities_match_the_dense_twin(model, since):
    expected = LosingReference(model).hitting(since)
    try:
        assert_matches(se.hitting(model, since=since), expected, 1e-9)
    except se.InputError as error:
        assert "every hitting probability is 1" in str(error)
        assert set(np.round(list(expected.values()), 9)) == {0, 1}


@settings(max_examples=12)
@given(treated_reversible_models())
def test_posterior_noise_gives_the_observed_genotype(model):
    frequencies = se.compile(model).frequencies()
    for label in [label for label in frequencies if label != "(extinct)"][-2:]:
        tumours = se.simulate(model, se.posterior_noise(model, label, 100))
        assert not tumours.extinct.any()
        assert (tumours.present == [gene in label.split(", ") for gene in model.genes]).all()
