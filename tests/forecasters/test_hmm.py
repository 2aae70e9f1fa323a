import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM

from tests.forecasters.datasets import HALTED, NEWCOMER, fitted, later, spec_of, training

SPEC = spec_of("hmm", winsorise=0.01)


@pytest.fixture(scope="module")
def hmm():
    return fitted(SPEC)


@pytest.mark.parametrize("ticker", [HALTED, NEWCOMER])
def test_a_state_is_hmmlearns_posterior_of_the_days_so_far(hmm, ticker):
    reference = GaussianHMM(3, "diag")
    reference.startprob_, reference.transmat_ = hmm.start_, hmm.transitions_
    reference.means_, reference.covars_ = hmm.means_, hmm.variances_
    rows = later(SPEC)
    x, column = hmm.standardised(rows)
    own = np.flatnonzero(rows.tickers[rows.column] == ticker)
    seen = x[:, column[own[0]]].astype(float)
    known = ~np.isnan(seen).any(axis=1)
    so_far = [reference.predict_proba(seen[: day + 1][known[: day + 1]])[-1] for day in rows.day[own]]
    np.testing.assert_allclose(hmm.states(rows)[own], so_far, atol=1e-9)
    smoothed = reference.predict_proba(seen[known])[-len(own) :]
    assert np.abs(smoothed - so_far).max() > 0.05


def test_a_state_stands_for_its_most_over_represented_class(hmm):
    rows, y = training(SPEC)
    states = hmm.states(rows)
    lift = np.array([states[y == number].mean(axis=0) for number in range(3)]) / states.mean(axis=0)
    assert list(hmm.class_of_state_) == list(lift.argmax(axis=0))
    assert len(set(hmm.class_of_state_)) > 1  # the most frequent class would be `normal` in every state
