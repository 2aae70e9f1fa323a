import numpy as np
import pandas as pd
import pytest

from forwardcheck.evaluation.claims import daily_values
from forwardcheck.evaluation.stakes import daily_stakes
from forwardcheck.evaluation.verdicts import weigh_claims
from tests.books.markets import CLASSES, make_spec

pytestmark = pytest.mark.filterwarnings("error")
DAYS = pd.bdate_range("2024-01-02", periods=252, unit="us")
TAILS = {"kind": "forward_return", "horizon": 1, "levels": [0.01], "shortfall": 0.025}
BOLD = {"var_99": -0.02, "var_975": -0.015, "es_975": -0.02, "p_high": 0.01}
CAUTIOUS = {"var_99": -0.03, "var_975": -0.025, "es_975": -0.03, "p_high": 0.03}


def quiet_year(measure, model=BOLD, rule=CAUTIOUS, label=TAILS):
    """One index, to which nothing happens."""
    parts = {"claims": {"bold": {"text": "", "measure": measure, "subject": "model", "against": "rule"}}}
    if measure != "brier":
        parts |= {"label": label, "gate_quantile": None}
    calm = {"date": DAYS, "ticker": "X", "realised": 0.0, "outcome": pd.Categorical(["low"] * 252, CLASSES)}
    sides = [
        pd.DataFrame(calm | said | {"forecaster": name})
        for name, said in {"model": model, "rule": rule}.items()
    ]
    return make_spec({}, **parts), pd.concat(sides, ignore_index=True)


def stake_of(spec, forecasts):
    return daily_values(spec, spec.claims["bold"], forecasts, pd.DataFrame())["stake"]


@pytest.mark.parametrize("chance", [0.01, 0.3, 0.9])
@pytest.mark.parametrize("happened", [False, True])
def test_one_names_stake_is_the_deviation_of_a_fair_bet_whatever_came_of_it(chance, happened):
    stake = daily_stakes(pd.Series([1]), pd.Series([happened - chance]), pd.Series([happened]), chance)
    assert stake[1] == pytest.approx(np.sqrt(chance * (1 - chance)) * (1 if chance < 0.5 else -1))


def test_many_names_lower_a_stake_but_never_average_it_away():
    quiet = pd.Series(False, range(1000))
    stakes = daily_stakes(pd.Series([1] + [2] * 999), quiet + 0.01, quiet, 0.01)
    assert list(stakes) == pytest.approx([-0.0995, -0.0498], abs=1e-4)


def test_stakes_follow_the_gap_between_the_forecasts():
    assert list(stake_of(*quiet_year("brier"))) == pytest.approx([-2 * 0.02 * np.sqrt(0.02 * 0.98)] * 252)
    assert list(stake_of(*quiet_year("pinball"))) == pytest.approx([-0.01 * np.sqrt(0.01 * 0.99)] * 252)
    upper = quiet_year(
        "pinball", {"q_99": 0.02}, {"q_99": 0.03}, TAILS | {"levels": [0.99], "shortfall": None}
    )
    assert list(stake_of(*upper)) == pytest.approx([-0.01 * np.sqrt(0.01 * 0.99)] * 252)


@pytest.mark.parametrize("chance", [0.0, 1.0])
def test_sides_that_are_both_certain_have_nothing_at_stake(chance):
    assert not stake_of(*quiet_year("brier", {"p_high": chance}, {"p_high": chance})).any()


@pytest.mark.parametrize("measure", ["brier", "pinball", "tail_loss"])
def test_winning_every_day_of_a_quiet_year_does_not_make_the_bolder_side_better(measure):
    spec, forecasts = quiet_year(measure)
    row = weigh_claims(spec, DAYS, forecasts, pd.DataFrame())[0].iloc[0]
    assert row["so_far_low"] < 0 < row["estimate"]
    assert row["so_far"] == "unclear"
    assert 0 < row["so_far_days_needed"] < 2520
