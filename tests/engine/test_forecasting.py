import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import fit
from forwardcheck.engine.forecasting import forecast, stack_forecasts, with_outcomes
from forwardcheck.engine.submitted import submission_columns, submission_faults, submitted_rows
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.claims import daily_values
from tests.support import market_of, simulated_bars, tiny_spec

CUTOFF, FIRST, GAP, LAST = map(pd.Timestamp, ["2024-07-01", "2024-07-02", "2024-07-10", "2024-07-19"])
BARS = simulated_bars(6, "2022-06-01", "2024-08-30")
CLASSES = ["low", "medium", "high"]
CHANCES = [f"p_{name}" for name in CLASSES]
SPEC = tiny_spec(
    label={"kind": "forward_volatility", "horizon": 5, "classes": CLASSES},
    forecasters={
        "model": {"kind": "logistic"},
        "base": {"kind": "base_rate", "baseline": True},
        "desk": {"kind": "submitted"},
    },
    claims={"better": {"text": "Better", "measure": "brier", "subject": "desk", "against": "base"}},
)


@pytest.fixture(scope="module")
def made():
    """The model lacks an input on one day."""
    dataset = Dataset(SPEC, market_of(BARS))
    dataset.history["volatility_21"] = np.where(
        (dataset.panel.days == GAP)[:, None], np.nan, dataset.history["volatility_21"]
    )
    fitted = fit(dataset, CUTOFF, Cache())
    return dataset, fitted, forecast(dataset, fitted, FIRST, LAST)


def of(rows, name):
    return rows[rows["forecaster"] == name]


def metrics_of(dataset, rows):
    table = Assessment(SPEC, dataset.panel, with_outcomes(SPEC, dataset.panel, rows)).metrics
    return table.set_index(["subject", "scope", "metric"])["value"].sort_index()


def test_a_forecaster_does_not_wait_for_one_that_lacks_an_input(made):
    _, fitted, rows = made
    assert set(fitted.models) == {"model", "base"}
    assert set(rows.loc[rows["date"] == GAP, "forecaster"]) == {"base"}


def test_only_what_is_due_is_forecast_and_other_models_are_not_loaded(made):
    dataset, fitted, rows = made
    cell = (dataset.panel.days == LAST)[:, None] & (dataset.panel.tickers == "SIM0001")
    broken = type(fitted)(fitted.day, fitted.thresholds, fitted.models | {"base": b"not a model"})
    found = forecast(dataset, broken, FIRST, LAST, due={"model": cell})
    expected = of(rows, "model").query("date == @LAST and ticker == 'SIM0001'")
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))
    assert forecast(dataset, broken, FIRST, LAST, due={}).dtypes.equals(rows.dtypes)


def test_a_fit_learns_the_events_of_the_thresholds_that_it_is_given(made):
    dataset, fitted, _ = made
    raised = fit(dataset, CUTOFF, Cache(), thresholds=fitted.thresholds * 1.5)
    rows = of(forecast(dataset, raised, FIRST, FIRST), "base")
    assert (rows["threshold_high"] == 1.5 * fitted.thresholds["threshold_high"].iloc[0]).all()
    assert (rows["p_high"] < 0.25).all()


def test_metrics_side_by_side_use_the_same_rows_and_coverage_says_who_lacked_some(made):
    dataset, _, rows = made
    found, own, every = metrics_of(dataset, rows), len(of(rows, "model")), len(of(rows, "base"))
    assert found["model", "all", "rows"] == found["base", "all", "rows"] == own < every
    assert found["base", "every_row", "rows"] == every
    assert (found["model", "all", "coverage"], found["base", "all", "coverage"]) == (own / every, 1)


def test_one_late_name_costs_its_row_and_not_the_day(made):
    dataset, _, rows = made
    late = (rows["forecaster"] == "model") & (rows["ticker"] == "SIM0001")
    rows = rows.assign(grade=np.where(late, "late", "live"))
    judged = with_outcomes(SPEC, dataset.panel, rows)
    claim = SPEC.claims["better"].model_copy(update={"subject": "model"})
    live = daily_values(SPEC, claim, judged, None, live_only=True)
    without = daily_values(SPEC, claim, judged[judged["ticker"] != "SIM0001"], None)
    pd.testing.assert_frame_equal(live, without)
    assert list(daily_values(SPEC, claim, judged, None)["grade"]) == ["live"] * len(live)
    found = metrics_of(dataset, rows)
    assert found["base", "late", "rows"] == late.sum()
    assert found["base", "live", "rows"] == found["model", "live", "rows"] == 5 * late.sum()


def test_rows_that_are_not_submitted_are_the_fallbacks(made):
    dataset, _, rows = made
    base = of(rows, "base")
    values = base[["date", "ticker"]].iloc[[7, 2]].assign(p_high=[0.9, 0.1])
    desk = submitted_rows(SPEC, "desk", base, values)
    assert list(np.flatnonzero(desk["own"])) == [2, 7]
    np.testing.assert_allclose(desk.loc[[2, 7], ["score", "p_high"]], [[0.1, 0.1], [0.9, 0.9]], rtol=1e-6)
    np.testing.assert_allclose(desk[CHANCES].sum(axis=1), 1, rtol=1e-6)
    assert desk.loc[7, "predicted"] == "high"
    same = ["score", *CHANCES, "predicted"]
    pd.testing.assert_frame_equal(desk[same].drop([2, 7]), base.reset_index()[same].drop([2, 7]))
    found = metrics_of(dataset, stack_forecasts([rows, desk]))["desk", "all"]
    assert found["coverage"] == 2 / len(base)
    assert "brier" in found
    assert "accuracy" not in found


def test_scores_alone_are_not_measured_as_probabilities(made):
    dataset, _, rows = made
    values = of(rows, "model")[["date", "ticker", "score"]]
    found = metrics_of(
        dataset, stack_forecasts([rows, submitted_rows(SPEC, "desk", of(rows, "base"), values)])
    )
    assert found["desk", "all", "roc_auc"] == found["model", "all", "roc_auc"]
    assert {"brier", "accuracy"}.isdisjoint(found["desk", "all"].index)


def test_a_submission_must_answer_the_claims_on_it():
    assert submission_columns(SPEC, "desk") == [tuple(CHANCES), ("p_high",)]
    assert submission_columns(SPEC.model_copy(update={"claims": {}}), "desk")[-1] == ("score",)


def test_bad_probabilities_are_named_by_row():
    values = pd.DataFrame([[0.33] * 3, [0.5] * 3, [-0.1, 0.5, 0.6], [0.5, 0.5, np.nan]], columns=CHANCES)
    assert submission_faults(SPEC, values).to_dict() == {
        1: "the probabilities do not add up to 1",
        2: "p_low is not between 0 and 1",
        3: "p_high is not a finite number",
    }
    assert submission_faults(SPEC, values[:1]).empty


def test_a_submitted_forecaster_needs_a_fitted_fallback_unless_its_spec_joins_another():
    alone = {"desk": {"kind": "submitted"}}
    with pytest.raises(ValidationError, match="desk needs a fallback"):
        tiny_spec(forecasters=alone)
    dataset = Dataset(tiny_spec(forecasters=alone, joins="other", claims=SPEC.claims), market_of(BARS))
    assert forecast(dataset, fit(dataset, CUTOFF, Cache()), FIRST, LAST).empty


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("label", [SPEC.label, {"kind": "forward_return", "horizon": 5, "levels": [0.01]}])
def test_forecasters_with_no_row_in_common_or_none_resolved_are_still_counted(label):
    entries = {name: {"kind": "base_rate"} for name in ("early", "late")}
    measure = "pinball" if isinstance(label, dict) else "brier"
    claim = {"text": "Better", "measure": measure, "subject": "early", "against": "late"}
    spec = tiny_spec(label=label, forecasters=entries, claims={"better": claim})
    dataset = Dataset(spec, market_of(BARS))
    days = dataset.panel.days
    due = {"early": (days == FIRST)[:, None], "late": (days == days[-1])[:, None]}
    rows = forecast(dataset, fit(dataset, CUTOFF, Cache()), FIRST, days[-1], due=due).assign(grade="live")
    assessment = Assessment(spec, dataset.panel, with_outcomes(spec, dataset.panel, rows))
    found = assessment.metrics.set_index(["subject", "scope", "metric"])["value"]
    assert (found["early", "all", "rows"], found["early", "every_row", "rows"]) == (0, 6)
    assert found["late", "every_row", "pending"] == 6
    assert list(assessment.verdicts["days"]) == [0, 0]


def test_judging_stored_forecasts_loads_no_library_of_models():
    program = "import sys, forwardcheck.engine.forecasting; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"skops", "sklearn", "xgboost"} & set(loaded)
