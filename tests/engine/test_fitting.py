import copy

import numpy as np
import pandas as pd
import pytest

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import POOLED, Dataset
from forwardcheck.engine.fitting import Training, fit
from forwardcheck.engine.forecasting import forecast, with_outcomes
from forwardcheck.errors import SpecError
from forwardcheck.market.sources.base import Listing
from forwardcheck.specs.catalog import load_spec
from forwardcheck.specs.demo import shrunk
from tests.support import market_of, simulated_bars, small_specs, tiny_spec

BARS = simulated_bars()
CUTOFF, END = pd.Timestamp("2024-07-01"), pd.Timestamp("2024-08-09")


@pytest.mark.parametrize("spec", small_specs(), ids=lambda spec: spec.name)
def test_no_training_label_ends_after_its_fit_date(spec, monkeypatch):
    dataset, seen, plain = Dataset(spec, market_of(BARS)), [], Training.untuned

    def watched(training, entry):
        rows, _ = training.examples
        seen.append((dataset.panel.days[rows.day.max() + spec.label.horizon], training.day, rows.days[-1]))
        return plain(training, entry)

    monkeypatch.setattr(Training, "untuned", watched)
    fit(dataset, CUTOFF, Cache())
    assert all(last_readable < label_end == day <= CUTOFF for label_end, day, last_readable in seen)
    assert len({day for _, day, _ in seen}) == (1 + spec.study.folds if spec.gate_quantile else 1)


def test_a_window_keeps_only_the_preceding_days():
    dataset = Dataset(tiny_spec(refit={"window": 100}), market_of(BARS))
    assert dataset.training_days(CUTOFF).equals(dataset.panel.until(CUTOFF).days[-100:-5])


def test_a_name_outside_the_universe_has_its_own_thresholds_and_no_training_rows():
    names = [f"SIM{number:04}" for number in range(1, 9)]
    starts = pd.to_datetime(["2000-01-01"] * 7 + ["2030-01-01"])
    listing = Listing(membership=pd.DataFrame({"ticker": names, "start": starts, "end": pd.NaT}))
    dataset = Dataset(shrunk(load_spec("crash-overlay")), market_of(BARS, listing=listing))
    thresholds = dataset.thresholds(CUTOFF)
    rows, _ = dataset.training_rows(CUTOFF, thresholds)
    assert set(rows.tickers[rows.column]) == set(names[:7])
    returns = dataset.panel.returns["SIM0008"]["2021-01-05":CUTOFF].loc[lambda r: r.abs() <= 0.2]
    expected = returns.median() - 2 * 1.4826 * (returns - returns.median()).abs().median()
    assert thresholds.loc["SIM0008", "threshold_crash"] == pytest.approx(expected)
    assert thresholds.loc[POOLED, "threshold_crash"] != pytest.approx(expected)


def test_all_forecasters_get_the_same_rows_and_are_judged_by_the_thresholds_issued():
    dataset = Dataset(tiny_spec(), market_of(BARS[BARS["date"] <= END]))
    rows = forecast(dataset, fit(dataset, CUTOFF, Cache()), CUTOFF, END)
    model, rule = (
        rows.loc[rows["forecaster"] == name, ["date", "ticker"]].to_numpy() for name in ("model", "rule")
    )
    np.testing.assert_array_equal(model, rule)
    judged = with_outcomes(dataset.spec, dataset.panel, rows.assign(threshold_wild=0.0))
    assert judged["pending"].equals(judged["date"] > "2024-08-02")
    assert judged.loc[judged["pending"], "outcome"].isna().all()
    assert (judged.loc[~judged["pending"], "outcome"] == "wild").all()


def test_the_gate_is_a_quantile_of_out_of_fold_scores_and_a_constant_has_none():
    forecasters = {"deep": {"kind": "tree", "params": {"max_depth": 30}}, "constant": {"kind": "base_rate"}}
    label = {"kind": "forward_volatility", "horizon": 5, "classes": ["calm", "wild"], "quantiles": [0.9]}
    spec = tiny_spec(gate_quantile=0.8, label=label, forecasters=forecasters | {"rule": {"kind": "trailing"}})
    dataset = Dataset(spec, market_of(BARS))
    gates = forecast(dataset, fit(dataset, CUTOFF, Cache()), END, END).groupby("forecaster")["gate"].first()
    days = dataset.training_days(CUTOFF)
    span = dataset.panel.days.slice_indexer(days[-(len(days) // 6) * 5], days[-1])
    assert gates["rule"] == pytest.approx(
        np.quantile(dataset.history["volatility_21"][span][dataset.labelled(span)], 0.8)
    )
    assert gates["constant"] == np.inf


def test_the_cache_serves_only_the_same_training_rows(tmp_path):
    def fitted(bars):
        fit(Dataset(tiny_spec(), market_of(bars)), CUTOFF, Cache(tmp_path))
        return len(list(tmp_path.iterdir()))

    assert fitted(BARS) == fitted(BARS[BARS["date"] <= END]) == 1
    assert fitted(BARS.assign(close=BARS["close"].mask(BARS["date"] == "2024-03-05", BARS["high"]))) == 2


@pytest.mark.parametrize(
    ("bars", "message"),
    [
        (BARS[BARS["ticker"] != "SPY"], "needs bars of SPY from 2023-01-03, and the source has none"),
        (
            BARS[(BARS["date"] >= "2023-06-01") | (BARS["ticker"] == "SPY")],
            "its universe .* starts on 2023-06-01",
        ),
    ],
)
def test_a_source_that_lacks_the_history_is_refused(bars, message):
    with pytest.raises(SpecError, match=message):
        Dataset(tiny_spec(), market_of(bars))


def test_models_kept_as_trained_forecast_exactly_as_their_stored_form():
    dataset = Dataset(shrunk(load_spec("stress-week")), market_of(BARS))
    kept = fit(dataset, CUTOFF, Cache(), keep_trained=True)
    stored = copy.copy(kept)  # as it would come from a cluster
    assert set(kept.trained) == {"boosting", "abnormal", "risk_off"}
    assert not stored.trained
    rows = [forecast(dataset, fitted, CUTOFF, END) for fitted in (kept, stored)]
    pd.testing.assert_frame_equal(*rows, check_exact=True)


def test_own_and_calibrated_models_and_those_of_a_daily_run_are_always_stored():
    entries = {
        "model": {"kind": "boosting", "params": {"max_iter": 2}},
        "calibrated": {"kind": "boosting", "params": {"max_iter": 2}, "calibration": "sigmoid"},
        "own": {"kind": "sklearn.ensemble:HistGradientBoostingClassifier", "params": {"max_iter": 2}},
    }
    dataset = Dataset(tiny_spec(forecasters=entries), market_of(BARS), ["sklearn"])
    assert set(fit(dataset, CUTOFF, Cache(), keep_trained=True).trained) == {"model"}
    assert not fit(dataset, CUTOFF, Cache()).trained
