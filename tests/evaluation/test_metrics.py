import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import CircularBlockBootstrap
from sklearn import metrics as reference

from forwardcheck.evaluation.bootstrap import DRAWS, day_weights
from forwardcheck.evaluation.scoring import forecast_metrics
from tests.support import tiny_spec

CLASSES = ["low", "medium", "high"]
SPEC = tiny_spec(label={"kind": "forward_volatility", "horizon": 5, "classes": CLASSES})


def forecasts(days=200, names=30, seed=0):
    random = np.random.default_rng(seed)
    proba = random.dirichlet([3, 2, 1], days * names)
    outcome = (random.random((len(proba), 1)) > proba.cumsum(axis=1)).sum(axis=1)
    return pd.DataFrame(
        {
            "date": pd.bdate_range("2024-01-01", periods=days).repeat(names),
            "ticker": pd.Categorical(np.tile(np.arange(names).astype(str), days)),
            "score": proba[:, 2].round(2),  # with ties
            **{f"p_{name}": proba[:, number] for number, name in enumerate(CLASSES)},
            "predicted": pd.Categorical.from_codes(proba.argmax(axis=1), CLASSES),
            "outcome": pd.Categorical.from_codes(outcome, CLASSES),
            "prior": 0.2,
            "pending": False,
        }
    )


def measured(rows, name="model", dates=None):
    scopes = {"all": rows["date"].isin(rows["date"] if dates is None else dates).to_numpy()}
    return forecast_metrics(SPEC, name, rows, scopes).set_index("metric")


@pytest.mark.parametrize("days", [200, 60])
def test_values_agree_with_scikit_learn(days):
    everything = forecasts()
    rows = everything.head(days * 30)
    event, y, called = rows["outcome"] == "high", rows["outcome"], rows["predicted"]
    false_positives, recall, _ = reference.roc_curve(event, rows["score"], drop_intermediate=False)
    bands = (rows["p_high"] - event).groupby((rows["p_high"] * 10).astype(int)).sum()
    expected = {
        "rows": len(rows),
        "days": days,
        "base_rate": event.mean(),
        "average_precision": reference.average_precision_score(event, rows["score"]),
        "roc_auc": reference.roc_auc_score(event, rows["score"]),
        "recall_at_5pct_false_positives": recall[false_positives <= 0.05].max(),
        "brier": reference.brier_score_loss(event, rows["p_high"]),
        "brier_skill": 1
        - reference.brier_score_loss(event, rows["p_high"])
        / reference.brier_score_loss(event, rows["prior"]),
        "ece": bands.abs().sum() / len(rows),
        "accuracy": reference.accuracy_score(y, called),
        "precision": reference.precision_score(event, called == "high"),
        "recall": reference.recall_score(event, called == "high"),
        "macro_precision": reference.precision_score(y, called, average="macro"),
        "macro_recall": reference.recall_score(y, called, average="macro"),
        "macro_f1": reference.f1_score(y, called, average="macro"),
    }
    assert measured(everything, dates=rows["date"])["value"][list(expected)].to_dict() == pytest.approx(
        expected
    )


def test_more_names_that_move_together_are_no_more_evidence():
    one = forecasts(names=1)
    copies = pd.concat([one.assign(ticker=str(number)) for number in range(50)]).astype(
        {"ticker": "category"}
    )
    bounds = [
        measured(rows).loc[["brier", "accuracy", "average_precision"], ["low", "high"]]
        for rows in (one, copies)
    ]
    pd.testing.assert_frame_equal(*bounds)
    assert (bounds[0]["high"] > bounds[0]["low"]).all()


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    truth = measured(forecasts(4000, 100, seed=999)).loc["average_precision", "value"]
    found = [measured(forecasts(400, 10, seed)).loc["average_precision"] for seed in range(40)]
    assert sum(row["low"] <= truth <= row["high"] for row in found) >= 33
    assert np.mean([row["high"] - row["low"] for row in found]) < 0.1


def test_too_few_days_give_no_interval():
    assert measured(forecasts(days=40))["low"].isna().all()


def test_a_rule_is_not_scored_as_if_it_gave_probabilities():
    assert {"brier", "brier_skill", "ece"}.isdisjoint(measured(forecasts(), "rule").index)


def test_pending_and_unresolved_rows_are_counted_and_not_scored():
    rows = forecasts(days=10, names=2)
    rows.loc[15:, "outcome"], rows.loc[16:, "pending"] = np.nan, True
    assert measured(rows)["value"][["rows", "pending", "unresolved"]].tolist() == [15, 4, 1]


def test_event_recall_and_precision_at_the_top_by_hand():
    rows = forecasts(days=60, names=1).assign(score=[1.0] * 40 + [0.5] * 20)
    rows.loc[:, ["outcome", "predicted"]] = "low"
    rows.loc[[10, 20, 30, 45], "outcome"] = "high"
    rows.loc[[9, 21, 32], "predicted"] = "high"  # a day early, a day late, two days late
    values = measured(rows)["value"]
    assert (values["event_recall"], values["event_recall_in_advance"]) == (0.5, 0.25)
    assert values["precision_at_50"] == pytest.approx((3 + 1 / 2) / 50)


@pytest.mark.parametrize(("days", "horizon"), [(84, 1), (376, 21), (401, 5)])
def test_days_are_drawn_as_by_archs_circular_block_bootstrap(days, horizon):
    draws = CircularBlockBootstrap(max(21, 2 * horizon), np.arange(days), seed=0).bootstrap(DRAWS)
    expected = [np.bincount(drawn[0], minlength=days) for drawn, _ in draws]
    assert np.array_equal(day_weights(days, horizon), expected)
