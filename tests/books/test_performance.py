import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import book_metrics, defence_test, market_regime, run_books
from tests.books.markets import ALL_BOOKS, make_forecasts, make_panel, make_spec, random_market

pytestmark = pytest.mark.filterwarnings("error")
BOOK = "gate/model/next_open"


def metrics_of(spec, panel, forecasts):
    metrics = book_metrics(spec, panel, run_books(spec, panel, forecasts))
    return metrics.set_index(["subject", "scope", "metric"])["value"].sort_index()


def two_storms():
    """400 days of a market that falls on days 100-119 and 300-319, and that is calmer as time goes by."""
    returns = np.linspace(0.002, 0.001, 400) * (-1) ** np.arange(400)
    returns[100:120] = np.tile([-0.04, 0.02], 10)
    returns[300:320] = np.tile([-0.06, 0.02], 10)
    price = 100 * np.cumprod(1 + returns)
    return make_panel({"A": price, "SPY": price})


def test_a_regime_is_known_before_its_return_and_its_threshold_before_the_cutoff():
    panel = two_storms()
    spec = make_spec(cutoff=panel.days[250].date())
    regime = market_regime(spec, panel)
    assert list(regime.iloc[299:301]) == ["calm_market", "volatile_market"]
    pd.testing.assert_series_equal(market_regime(spec, panel.until(panel.days[260])), regime.iloc[:261])

    forecasts = make_forecasts(panel).query("date >= @panel.days[299]")
    benchmark = metrics_of(spec, panel.until(panel.days[301]), forecasts.iloc[:3])["benchmark"]
    assert benchmark["calm_market", "total_return"] == pytest.approx(-0.06)
    assert benchmark["volatile_market", "total_return"] == pytest.approx(0.02)


def test_without_a_benchmark_the_members_are_the_market():
    panel = two_storms()
    alone = make_panel({"A": panel.close["A"].to_numpy()})
    pd.testing.assert_series_equal(market_regime(make_spec(), alone), market_regime(make_spec(), panel))


def test_the_episode_left_out_is_the_one_that_flatters_the_book_most():
    panel, score = two_storms(), np.zeros((400, 1))
    score[99:119] = 1  # sidesteps the first storm, and only that
    metrics = metrics_of(make_spec(), panel, make_forecasts(panel, score=score))["gate/model/same_close"]
    assert metrics["all", "return_over_matched"] > 0.15
    assert metrics["all", "exposure"] < 0.96
    assert metrics["without_best_episode", "exposure"] == pytest.approx(1)
    assert metrics["without_best_episode", "max_drawdown"] < -0.3  # the second storm stays in


@pytest.mark.parametrize(
    ("cost", "vanishing"),
    [("break_even_bps", "summed_return"), ("break_even_matched_bps", "return_over_matched")],
)
def test_charging_the_break_even_cost_uses_up_the_gain(cost, vanishing):
    panel, _ = random_market(days=200)
    forecasts = make_forecasts(panel, score=(panel.returns.shift(-2) < -0.035).to_numpy(float))
    free = metrics_of(make_spec(), panel, forecasts)["gate/model/next_close", "all"]
    costs = {"per_share": 0, "fallback_bps": 0, "slippage_bps": free[cost]}
    charged = metrics_of(make_spec(costs=costs), panel, forecasts)["gate/model/next_close", "all"]
    assert abs(charged[vanishing]) < 0.05 * free[vanishing]


def test_costs_fallback_and_tradability_are_reported():
    metrics = metrics_of(make_spec(costs={}), *random_market())
    own = metrics[BOOK, "all"]
    assert own["gross_summed_return"] - own["summed_return"] == pytest.approx(own["cost"])
    assert own["cost"] > 0
    assert own["fallback_share"] == pytest.approx(0.3, abs=0.06)
    assert metrics["benchmark", "all", "beta"] == pytest.approx(1)
    for book, tradable in metrics[:, "all", "tradable"].items():
        assert tradable == ("same_close" not in book)


@pytest.mark.parametrize(
    ("days", "score"), [(2, 0), (3, 0), (60, 1)], ids=["one day", "two days", "all cash"]
)
def test_undefined_ratios_are_nan(days, score):
    panel, _ = random_market(days=days)
    metrics = metrics_of(make_spec(), panel, make_forecasts(panel, score=score))[BOOK, "all"]
    assert metrics[["sharpe", "sortino", "calmar", "probabilistic_sharpe"]].isna().all()
    assert metrics["days"] == days - 1


def defence(model, rule, days=400):
    """The test on two books, each given as (a multiple of the market's return, its exposure)."""
    panel = two_storms()
    market = panel.returns["SPY"].iloc[1:days]
    books = pd.concat(
        pd.DataFrame(
            {
                "book": f"calm/{name}/next_open",
                "date": market.index,
                "return": times * market,
                "exposure": held,
            }
        )
        for name, (times, held) in {"model": model, "rule": rule}.items()
    )
    return defence_test(make_spec(ALL_BOOKS), panel, books).groupby("basis")["passed"].first()


def test_holding_cash_passes_the_defence_test_raw_but_not_at_equal_exposure():
    assert defence((0.3, 0.25), (1, 1)).to_dict() == {"raw": True, "equal_exposure": False}
    assert defence((0.5, 1), (0.4, 0.4)).to_dict() == {"raw": False, "equal_exposure": True}


def test_the_defence_test_needs_both_regimes():
    storm = np.where(np.arange(1, 400) // 20 % 10 == 5, 3, 0.5)  # riskier only while the storms last
    assert not defence((storm, 1), (1, 1)).any()
    assert defence((0.5, 1), (1, 1), days=20).isna().all()
