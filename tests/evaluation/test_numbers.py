import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference

from forwardcheck.errors import InputError, SpecError
from forwardcheck.evaluation import losses
from forwardcheck.evaluation.breaches import christoffersen, kupiec, traffic_light
from forwardcheck.evaluation.claims import daily_values
from forwardcheck.evaluation.daily import daily_measure
from forwardcheck.evaluation.scoring import forecast_metrics
from forwardcheck.specs.claims import ClaimSpec
from tests.support import tiny_spec

pytestmark = pytest.mark.filterwarnings("error")
TAILS = tiny_spec(label={"kind": "forward_return", "horizon": 1, "levels": [0.01], "shortfall": 0.025})
VOLATILITY = tiny_spec(label={"kind": "forward_volatility", "horizon": 5})
RANKS = tiny_spec(label={"kind": "forward_return", "horizon": 21, "ranked": True})


def rows_of(realised, **columns):
    """Each argument is days x names, or spreads to it."""
    days, names = np.shape(realised)
    given = {name: np.broadcast_to(values, (days, names)).ravel() for name, values in columns.items()}
    return pd.DataFrame(
        {
            "date": pd.bdate_range("2024-01-01", periods=days).repeat(names),
            "ticker": pd.Categorical(np.tile(np.arange(names).astype(str), days)),
            "realised": np.ravel(realised),
            "pending": False,
            **given,
        }
    )


def measured(spec, rows):
    return forecast_metrics(spec, "model", rows, {"all": np.ones(len(rows), bool)}).set_index("metric")[
        "value"
    ]


def with_breaches(count, days=250):
    return np.arange(days) < count


def test_losses_of_a_volatility_agree_with_scikit_learn_and_scipy():
    realised, value = np.random.default_rng(0).lognormal(-1.5, 0.3, (2, 30, 8))
    found = measured(VOLATILITY, rows_of(realised, value=value, score=value.round(2)))
    flat = realised.ravel(), value.ravel()
    assert found["qlike"] == pytest.approx(reference.mean_gamma_deviance(*np.square(flat)) / 2)
    assert found["squared_error"] == pytest.approx(reference.mean_squared_error(*flat))
    daily = [stats.spearmanr(*day).statistic for day in zip(realised, value.round(2), strict=True)]
    assert found["rank_ic"] == pytest.approx(np.mean(daily))


def test_qlike_is_finite_for_a_price_that_never_moves_and_for_a_negative_forecast():
    rows = rows_of([[0.0], [0.2], [0.2]], value=[[0.2], [-0.2], [0.2]])
    pinned, negative, right = daily_measure(VOLATILITY, "qlike", rows)
    assert np.inf > negative > pinned > right == pytest.approx(0)


def test_pinball_agrees_with_scikit_learn_and_breaches_are_counted_in_the_levels_own_tail():
    realised = np.random.default_rng(0).normal(0, 0.02, (300, 4))
    found = measured(TAILS, rows_of(realised, var_99=-0.04, var_975=-0.03, es_975=-0.05))
    expected = reference.mean_pinball_loss(realised.ravel(), np.full(realised.size, -0.04), alpha=0.01)
    assert found["pinball"] == pytest.approx(expected)
    assert found["breach_rate"] == pytest.approx((realised < -0.04).mean())
    upper = tiny_spec(label={"kind": "forward_return", "horizon": 1, "levels": [0.95]})
    assert measured(upper, rows_of(realised, q_95=0.03))["breach_rate"] == pytest.approx(
        (realised > 0.03).mean()
    )


def test_the_joint_loss_by_hand():
    rows = rows_of([[-0.05], [0.01]], var_99=-0.09, var_975=-0.03, es_975=-0.04)
    quiet = 0.03 / 0.04 + np.log(0.04) - 1
    assert list(daily_measure(TAILS, "tail_loss", rows)) == pytest.approx(
        [quiet + 0.02 / (0.025 * 0.04), quiet]
    )


def test_the_true_value_at_risk_and_shortfall_have_the_least_joint_loss():
    outcomes = stats.norm.ppf(np.linspace(0, 1, 20_001)[1:-1])
    edge = stats.norm.ppf(0.025)
    beyond = -stats.norm.pdf(edge) / 0.025
    factors = [(a, b) for a in (0.95, 1, 1.05) for b in (0.95, 1, 1.05)]
    mean = {(a, b): losses.tail_loss(outcomes, a * edge, b * beyond, 0.025).mean() for a, b in factors}
    assert min(mean, key=mean.get) == (1, 1)


def test_kupiec_is_the_binomial_likelihood_ratio():
    for count in (0, 2, 7):
        ratio = 2 * (stats.binom.logpmf(count, 250, count / 250) - stats.binom.logpmf(count, 250, 0.01))
        assert kupiec(with_breaches(count), 0.01) == pytest.approx(stats.chi2.sf(ratio, 1))


def test_christoffersen_is_the_g_test_of_the_transitions():
    breaches = np.isin(np.arange(250), [10, 11, 12, 100, 200])
    expected = stats.chi2_contingency([[241, 3], [3, 2]], correction=False, lambda_="log-likelihood").pvalue
    assert christoffersen(breaches) == pytest.approx(expected)
    assert christoffersen(with_breaches(0)) == 1


def test_the_traffic_light_follows_basels_table():
    zones = [traffic_light(with_breaches(count), 0.01) for count in (0, 4, 5, 9, 10)]
    assert zones == ["green", "green", "yellow", "yellow", "red"]
    assert traffic_light(with_breaches(10, days=260), 0.01) == traffic_light([False], 0.01) == "green"


@pytest.mark.parametrize("count", [0, 7])
def test_names_that_breach_together_are_no_more_evidence_than_one(count):
    one = with_breaches(count)
    copies = np.tile(one[:, None], 50)
    assert kupiec(copies, 0.01) == pytest.approx(kupiec(one, 0.01))
    assert christoffersen(copies) == pytest.approx(christoffersen(one))


def test_a_right_model_is_seldom_rejected_although_its_names_share_a_shock():
    random = np.random.default_rng(0)
    shocks = 0.5 * random.normal(size=(100, 500, 1)) + 0.75**0.5 * random.normal(size=(100, 500, 40))
    right, bold = (shocks < stats.norm.ppf(rate) for rate in (0.01, 0.02))
    assert np.mean([kupiec(table, 0.01) < 0.05 for table in right]) <= 0.1
    assert np.mean([christoffersen(table) < 0.05 for table in right]) <= 0.1
    assert np.mean([kupiec(table, 0.01) < 0.05 for table in bold]) > 0.9


def test_one_score_for_all_is_a_rank_correlation_of_zero_and_unresolved_names_are_left_out():
    realised = [[1, 2, 3, np.nan], [1, 2, 3, 4], [1, 2, np.nan, np.nan]]
    rows = rows_of(realised, score=[[3, 2, 1, 9], [5] * 4, [1, 2, 3, 4]])
    assert list(daily_measure(RANKS, "rank_ic", rows)) == [-1, 0]


def absolute_error(day):
    assert day["date"].nunique() == 1
    return (day["value"] - day["realised"]).abs().mean()


def test_a_users_measure_is_a_loss_that_sees_one_day_at_a_time():
    realised = [[0.2, 0.4], [0.1, np.nan], [np.nan, np.nan]]
    sides = [
        rows_of(realised, value=value, forecaster=name) for name, value in {"model": 0.2, "rule": 0.5}.items()
    ]
    claim = ClaimSpec(text="Closer", measure=f"{__name__}:absolute_error", subject="model", against="rule")
    found = daily_values(VOLATILITY, claim, pd.concat(sides), None, modules=[__name__])
    assert list(found["difference"]) == pytest.approx([0.1, 0.3])
    with pytest.raises(InputError, match="modules"):
        daily_values(VOLATILITY, claim, pd.concat(sides), None)
    with pytest.raises(SpecError, match="failed on 2024-01-01 with KeyError"):
        daily_measure(VOLATILITY, claim.measure, rows_of(realised), [__name__])
