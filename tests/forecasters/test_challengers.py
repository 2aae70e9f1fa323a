from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forwardcheck import forecasters
from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import fit
from forwardcheck.engine.forecasting import forecast, with_outcomes
from forwardcheck.errors import SpecError
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.specs.schema import Spec
from tests.forecasters.datasets import (
    END,
    FIRST,
    FIT_DAY,
    VOLATILITY,
    fitted,
    later,
    market,
    spec_of,
    training,
    unfitted,
)

SWINGS = ("log_swing_5", "log_swing_63")
WHEN = [{"model": 0.8}, {"model": 0.4, "odd": 0.7}]


def switched(when=WHEN, **model):
    entries = {
        "model": {"kind": "volatility_regression", "features": SWINGS} | model,
        "odd": {"kind": "anomaly", "params": {"trees": 3}},
        "off": {"kind": "switch", "params": {"when": when}},
    }
    return Spec(**spec_of("logistic", VOLATILITY).content | {"forecasters": entries})


def forecasts_of(spec, folder=None):
    dataset = Dataset(spec, market())
    rows = forecast(dataset, fit(dataset, FIT_DAY, Cache(folder)), FIRST, END)
    return with_outcomes(spec, dataset.panel, rows)


@pytest.mark.parametrize("level", [0.5, 0.8])
def test_the_interval_and_the_classes_hold_their_share_of_training_outcomes(level):
    spec = spec_of("volatility_regression", VOLATILITY, features=SWINGS, params={"interval": level})
    model, (rows, y) = fitted(spec), training(spec)
    columns, realised = model.columns(rows), rows.outcomes[:, 0]
    covered = (columns["severity_low"] <= realised) & (realised <= columns["severity_high"])
    assert covered.mean() == pytest.approx(level, abs=0.03)
    assert (realised > columns["severity"]).mean() == pytest.approx(0.5, abs=0.01)
    assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(y.mean(), abs=0.03)


def test_severity_stops_at_the_highest_volatility_in_training():
    spec = spec_of("volatility_regression", VOLATILITY, features=SWINGS)
    rows = later(spec)
    panic = replace(rows, history={name: values + 5 for name, values in rows.history.items()})
    np.testing.assert_allclose(fitted(spec).columns(panic)["severity"], training(spec)[0].outcomes.max())


def test_a_crash_is_likelier_where_a_smaller_move_counts_as_one():
    spec = spec_of("threshold_logistic", features=SWINGS)
    model, rows = fitted(spec), later(spec)
    nearer = replace(rows, thresholds=rows.thresholds / 2)
    assert (model.predict_proba(nearer)[:, 2] > model.predict_proba(rows)[:, 2]).all()


def test_the_detector_flags_its_share_of_days_without_any_label():
    spec = spec_of("anomaly", VOLATILITY, params={"trees": 10, "quantile": 0.9})
    rows, _ = training(spec)
    detector = unfitted(spec).fit(replace(rows, outcomes=None), None)
    flagged = detector.decide(rows) == 1
    assert flagged.mean() == pytest.approx(0.1, abs=0.01)
    ranges = rows.matrix(["range_percent"])
    assert ranges[flagged].mean() > 1.5 * ranges[~flagged].mean()


def test_the_switch_follows_the_stored_scores_even_when_only_they_change(tmp_path):
    verdicts = []
    for shrinkage in (0, 3):
        spec = switched(params={"shrinkage": shrinkage})
        score = forecasts_of(spec, tmp_path).pivot(index=["date", "ticker"], columns="forecaster")["score"]
        score = score.dropna()  # the switch waits for the inputs of both
        rule = (score["model"] >= 0.8) | ((score["model"] >= 0.4) & (score["odd"] >= 0.7))
        pd.testing.assert_series_equal(score["off"] == 1, rule, check_names=False)
        verdicts.append(rule)
    assert not verdicts[0].equals(verdicts[1])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (switched([{"modle": 0.5}]), "consults modle, which is not a forecaster"),
        (switched([{"off": 0.5}]), "itself a switch"),
        (switched(calibration="sigmoid"), "consults model, which is tuned, calibrated"),
        (switched([{}]), "params of switch are wrong"),
    ],
)
def test_a_switch_that_cannot_follow_its_rule_is_refused(spec, message):
    with pytest.raises(SpecError, match=message):
        forecasters.build(spec, spec.forecasters["off"])


def test_severity_is_scored_on_resolved_rows_of_the_forecasters_that_give_it():
    spec = switched()
    rows = forecasts_of(spec)
    assessment = Assessment(spec, market().panel("SPY"), rows)
    metrics, rows = assessment.metrics, pd.concat(assessment.shared.values())
    found = metrics[(metrics["scope"] == "all") & metrics["metric"].str.startswith("severity")]
    own = rows[rows["forecaster"] == "model"]
    known = own.dropna(subset="realised")
    assert len(known) < len(own)
    assert set(found["subject"]) == {"model"}
    assert dict(zip(found["metric"], found["value"], strict=True)) == pytest.approx(
        {
            "severity_coverage": known.eval("severity_low <= realised <= severity_high").mean(),
            "severity_error": (known["severity"] - known["realised"]).abs().mean(),
        }
    )
