from dataclasses import replace

import pandas as pd
import pytest

from forwardcheck.engine.dataset import Dataset
from forwardcheck.errors import SpecError
from forwardcheck.features import lookahead
from tests.features.leaks import HONEST, LEAKS, SERIES_LEAKS
from tests.support import market_of, simulated_bars, tiny_spec

MODULE = "tests.features.leaks"
BARS = simulated_bars(6, "2022-10-03", "2024-07-01")
DAYS = BARS["date"].drop_duplicates()
FEAR = pd.DataFrame({"date": DAYS, "ticker": "", "value": 20.0 + DAYS.dt.day, "vintage": DAYS})
SERIES = pd.concat([FEAR.assign(name="fear"), FEAR[::5].assign(name="weekly")], ignore_index=True)
LISTED = (BARS["ticker"] != "SIM0005") | (BARS["date"] > "2023-09")
MARKET = market_of(BARS[LISTED], series=SERIES)


def dataset_of(feature="volatility_21", **changes):
    return Dataset(tiny_spec(features=[feature], **{"universe": {}} | changes), MARKET, [MODULE])


def check(dataset, trials):
    [only] = dataset.look_ahead_checks()
    replace(only, most_trials=trials).require_causal()


@pytest.mark.parametrize("leak", LEAKS | SERIES_LEAKS)
def test_a_quiet_leak_is_refused_by_name(leak):
    with pytest.raises(
        SpecError, match=f"Feature {MODULE}:leak_{leak} (reads the future|gives other values)"
    ):
        dataset_of(f"{MODULE}:leak_{leak}").require_causal_features()


@pytest.mark.parametrize("leak", ["rare_flag", "flag_that_never_fired", "gap_before_a_fall", "standardised"])
def test_a_leak_in_one_index_is_found_by_the_first_trials(leak):
    with pytest.raises(SpecError, match="reads the future"):
        check(dataset_of(f"{MODULE}:leak_{leak}", benchmark="^NDX", universe={"tickers": ["^NDX"]}), 20)


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_feature_passes(name):
    check(dataset_of(f"{MODULE}:honest_{name}"), 50)


def test_a_sample_of_names_goes_on_when_the_whole_market_is_too_slow(monkeypatch):
    monkeypatch.setattr(lookahead, "SECONDS", 0)
    monkeypatch.setattr(lookahead, "SAMPLE_NAMES", 2)
    with pytest.raises(SpecError, match="reads the future"):
        dataset_of(f"{MODULE}:leak_flag_that_never_fired").require_causal_features()
    monkeypatch.setattr(lookahead, "SAMPLE_NAMES", 0)  # so without the name that this one reads
    dataset_of(f"{MODULE}:honest_against_one_name").require_causal_features()


def test_a_feature_that_never_repeats_itself_is_told_so():
    with pytest.raises(SpecError, match="gives other values each time"):
        dataset_of(f"{MODULE}:unseeded").require_causal_features()


def test_a_feature_cannot_plant_the_future_in_the_panel_for_others():
    dataset = dataset_of(f"{MODULE}:overwrites_the_panel")
    before = dataset.panel.returns.copy()
    assert dataset.history
    pd.testing.assert_frame_equal(dataset.panel.returns, before)


def labelled(function, horizon):
    return dataset_of(label={"kind": f"{MODULE}:{function}", "horizon": horizon, "classes": ["down", "up"]})


def test_a_label_may_read_as_far_as_its_horizon():
    check(labelled("week_ahead", 5), 50)


@pytest.mark.parametrize(
    ("function", "horizon"),
    [("week_ahead", 4), ("week_ahead_over_its_median", 5), ("week_ahead_unless_it_rebounds", 5)],
)
def test_a_label_that_reads_further_is_refused(function, horizon):
    with pytest.raises(SpecError, match=f"Label {MODULE}:{function} reads past its horizon of {horizon}"):
        labelled(function, horizon).require_causal_features()
