import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy import stats

from forwardcheck.books import run_books
from forwardcheck.evaluation.claims import claim_constants, daily_values
from forwardcheck.specs.claims import ClaimSpec
from tests.books.markets import ALL_BOOKS, make_forecasts, make_panel, make_spec, random_market

SPEC = make_spec(ALL_BOOKS, costs={})
NO_BOOKS = pd.DataFrame()


def claim(measure, subject="model", against="rule"):
    return ClaimSpec(text="It is better", measure=measure, subject=subject, against=against)


def daily_differences(*arguments):
    return daily_values(*arguments)["difference"].dropna()


def differences(measure, outcome, model, rule):
    panel = make_panel(pd.DataFrame(np.ones(np.shape(outcome))).rename(columns="A{:03}".format))
    sides = [
        make_forecasts(panel, name, outcome=outcome, **made)
        for name, made in {"model": model, "rule": rule}.items()
    ]
    return list(daily_differences(SPEC, claim(measure), pd.concat(sides, ignore_index=True), NO_BOOKS))


OUTCOMES = [["high", "low"], ["low", None], [None, None]]


def test_brier_averages_over_the_resolved_names_of_each_resolved_day():
    found = differences("brier", OUTCOMES, {"score": [0.8, 0.1]}, {"score": 0.5})
    assert found == pytest.approx([0.25 - (0.04 + 0.01) / 2, 0.25 - 0.64])


def test_accuracy_does_not_count_a_pending_outcome_as_a_miss():
    assert differences("accuracy", OUTCOMES, {"predicted": ["high", "low"]}, {"predicted": "low"}) == [
        0.5,
        -1,
    ]


def test_average_precision_has_no_daily_difference():
    assert differences("average_precision", OUTCOMES, {"score": 0.8}, {"score": 0.5}) == []


def test_top_hits_shares_places_among_ties():
    outcome = [["high"] * 2 + ["low"] * 38]  # two places in the top 5%
    model = {"score": [0.9] + [0.5] * 4 + [0] * 35}  # one sure hit, and a quarter of one
    assert differences("top_hits", outcome, model, {"score": 0}) == pytest.approx([1.25 / 2 - 2 / 40])


def test_top_hits_picks_before_it_knows_which_names_resolve():
    outcome = [[None, "high"] + ["low"] * 18]
    model, rule = {"score": [0.9, 0.8] + [0] * 18}, {"score": [0.8, 0.9] + [0] * 18}
    assert differences("top_hits", outcome, model, rule) == pytest.approx([-1])


def test_book_claims_compare_net_returns_and_variance_at_past_exposure():
    days = pd.bdate_range("2024-01-02", periods=3)
    books = pd.concat(
        [
            pd.DataFrame(
                {"book": "a", "date": days, "return": [0.01, 0.01, 0.03], "exposure": [0.5, 0.1, 1]}
            ),
            pd.DataFrame({"book": "b", "date": days, "return": [0.02, 0.04, 0.10], "exposure": 1.0}),
        ]
    )
    earned, risked = (
        daily_differences(SPEC, claim(m, "a", "b"), None, books) for m in ("return", "variance")
    )
    assert list(earned) == pytest.approx([-0.01, -0.03, -0.07])
    assert risked.to_dict() == pytest.approx({days[1]: 0.02**2 - 0.01**2, days[2]: 0})


def test_a_baseline_entered_as_the_model_differs_from_itself_by_exactly_zero():
    panel, forecasts = random_market(names=37, halts=0.03)
    rule = forecasts[forecasts["forecaster"] == "rule"]
    forecasts = pd.concat([rule, rule.assign(forecaster="model")], ignore_index=True)
    books = run_books(SPEC, panel, forecasts)
    claims = [claim(measure) for measure in ("top_hits", "brier", "accuracy")] + [
        claim(measure, book, book.replace("model", "rule"))
        for book in SPEC.book_ids
        for measure in ("return", "variance")
        if "model" in book
    ]
    for each in claims:
        found = daily_differences(SPEC, each, forecasts, books)
        assert len(found) > 60
        assert (found == 0).all()


def test_constants_need_a_thousand_days_that_vary():
    skewed = pd.Series(np.random.default_rng(0).exponential(2, 100_000))
    variance, skewness = claim_constants(skewed)
    assert variance == pytest.approx(4, rel=0.1)
    assert skewness == pytest.approx(stats.skew(skewed, bias=False))
    assert claim_constants(skewed[:1000]) is not None
    assert claim_constants(skewed[:999]) is None
    assert claim_constants(skewed * 0) is None


def test_a_claim_on_an_unknown_book_is_refused_with_the_known_ones():
    with pytest.raises(
        ValidationError, match=r"gate/model is not one of the spec's books .*gate/model/next_open"
    ):
        make_spec(claims={"earns": claim("return", "gate/model", "equal_weight/next_open")})
