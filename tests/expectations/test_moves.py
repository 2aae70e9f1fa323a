import numpy as np
import pandas as pd
import pytest

from forwardcheck.market.sources.base import PRICES
from tests.expectations.markets import DAYS, checked, listed, quiet_bars, rows, scale, settlements


def shocked(shocks):
    """Each ticker's day 30 has the given gap, move, high over low and multiple of its volume."""
    bars = quiet_bars(shocks)
    for ticker, (gap, move, spread, volume) in shocks.items():
        before = bars.loc[rows(bars, [ticker], 29), "close"].item()
        low = min(gap, move) / np.sqrt(spread / max(gap / move, move / gap))
        day = rows(bars, [ticker], 30)
        scale(bars, rows(bars, [ticker], 31, 59), before * move / bars.loc[day, "close"].item())
        bars.loc[day, PRICES] = before * np.array([gap, low * spread, low, move])
        scale(bars, day, volume=volume)
    return bars


def test_unadjusted_splits_are_set_aside_and_the_names_trade_on():
    splits = {
        "TWO": (0.502, 0.51, 1.03, 2.2),
        "THREE_FOR_TWO": (0.668, 0.66, 1.02, 1.4),
        "TEN": (0.1, 0.099, 1.02, 6.0),
        "TEN_ON_A_BUSY_DAY": (0.104, 0.11, 1.09, 58.0),
        "REVERSE": (205.4, 198.8, 1.265, 0.012),
    }
    findings, panel = checked(shocked(splits))
    findings = findings[findings["ticker"] != ""]
    assert listed(findings) == [(30, ticker, "suspected_split", "quarantine") for ticker in sorted(splits)]
    assert panel.returns.iloc[30].isna().all()
    assert panel.returns.iloc[31:].notna().all(axis=None)
    assert (panel.close.pct_change().abs().max() < 0.02).all()


def test_real_collapses_are_noted_and_count_in_full():
    collapses = {
        "WIDE_RANGE": (0.598, 0.48, 1.59, 3.0),
        "HALVED_ON_LITTLE_VOLUME": (0.5, 0.55, 1.26, 2.5),
        "HALVED_OVERNIGHT": (0.5, 0.5, 1.08, 25.0),
        "WITHIN_THE_DAY": (0.94, 0.469, 2.53, 29.6),
        "FAILED_TRIAL": (0.2, 0.19, 1.2, 60.0),
        "BANKRUPT": (0.6, 0.08, 9.0, 20.0),
        "TAKEOVER": (2.0, 2.0, 1.01, 25.0),
    }
    findings, panel = checked(shocked(collapses))
    assert listed(findings) == [(30, ticker, "large_move", "note") for ticker in sorted(collapses)]
    moves = {ticker: shock[1] for ticker, shock in collapses.items()}
    assert (panel.returns.iloc[30] + 1).to_dict() == pytest.approx(moves)
    assert (panel.close.iloc[30] / panel.close.iloc[29]).to_dict() == pytest.approx(moves)


def test_a_bonus_issue_is_listed_but_counted():
    findings, panel = checked(shocked({"A": (0.77, 0.77, 1.03, 1.5)}))
    assert listed(findings) == [(30, "A", "quiet_gap", "note")]
    assert panel.returns["A"].iloc[30] == pytest.approx(-0.23)


def test_a_bad_tick_and_its_reversal_reach_no_return_range_or_price():
    bars = quiet_bars("ABCDEUVWXYZ", price=489)
    scale(bars, rows(bars, "A", 30), 99.7)
    scale(bars, rows(bars, "B", 30), 0.01)
    bars.loc[rows(bars, "C", 30), ["high", "close"]] *= 99.7
    bars.loc[rows(bars, "D", 30), "close"] *= 99.7
    scale(bars, rows(bars, "E", 30), 5)
    scale(bars, rows(bars, "E", 31), volume=30)
    findings, panel = checked(bars)
    checks = ["bad_tick", "bad_tick", "absurd_range", "outside_range", "bad_tick", *["reversal"] * 3]
    assert findings["check"].tolist() == checks
    assert panel.returns[[*"ABCDE"]].iloc[30:32].isna().all(axis=None)
    assert panel.returns.iloc[32].notna().all()
    assert (panel.high / panel.low).max(axis=None) < 1.03
    assert panel.last_close.pct_change().abs().max(axis=None) < 0.02
    on_the_day, _ = checked(bars[bars["date"] <= DAYS[30]])
    assert listed(on_the_day) == listed(findings)[:5]


def test_a_move_settled_as_real_counts():
    bars = shocked({"A": (0.5, 0.5, 1.02, 2), "B": (0.5, 0.5, 1.02, 2), "C": (1, 0.1, 11, 1)})
    _, panel = checked(bars, settlements=settlements((30, "A", "real", np.nan), (30, "C", "real", np.nan)))
    assert panel.returns.iloc[30].tolist() == pytest.approx([-0.5, np.nan, -0.9], nan_ok=True)


def test_stray_prints_after_a_liquid_name_are_unusable_but_a_thin_name_trades_on():
    bars = quiet_bars("AB")
    scale(bars, rows(bars, "B", 0, 59), volume=0.01)
    scale(bars, rows(bars, "AB", 30, 59), 0.9, 1e-4)
    scale(bars, rows(bars, "A", 34, 39), volume=0)
    scale(bars, rows(bars, "A", 40), 1.7, 800)
    _, panel = checked(bars)
    assert panel.tradable.sum().to_dict() == {"A": 30, "B": 60}


def test_a_collapse_after_a_long_halt_counts_and_a_plain_split_does_not():
    reopenings = {"A": (0.03, 3), "B": (0.03, 1), "C": (0.1, 3), "SPLIT": (0.1, 10), "REVERSE": (10, 0.1)}
    bars = quiet_bars(reopenings, 90)
    for ticker, (price, volume) in reopenings.items():
        scale(bars, rows(bars, [ticker], 81, 89), price, volume)
    scale(bars, rows(bars, reopenings, 30, 80), volume=0)
    _, panel = checked(pd.concat([bars, quiet_bars("UVWXYZ", 90)], ignore_index=True))
    kept = (panel.close.iloc[81] / panel.close.iloc[29])[list(reopenings)]
    assert kept.tolist() == pytest.approx([0.03, 0.03, 0.1, 1, 1], rel=0.1)


def test_a_change_of_unit_on_a_wide_day_is_set_aside_both_ways():
    bars = shocked({"A": (0.01, 0.01, 1.5, 1)})
    scale(bars, rows(bars, "A", 34, 59), 100)
    assert listed(checked(bars)[0]) == [(day, "A", "bad_tick", "quarantine") for day in (30, 34)]


@pytest.mark.parametrize("limit", [0.9, 1.05])
def test_days_locked_at_a_price_limit_count_however_little_trades(limit):
    bars = quiet_bars("A")
    for day in range(30, 35):
        bars.loc[rows(bars, "A", day), PRICES] = bars.loc[rows(bars, "A", day - 1), "close"].item() * limit
    scale(bars, rows(bars, "A", 30, 34), volume=1e-4)
    scale(bars, rows(bars, "A", 35, 59), limit**5)
    scale(bars, rows(bars, "A", 35), volume=0.1)
    findings, panel = checked(bars)
    assert findings.empty
    assert panel.returns["A"].iloc[30:35].tolist() == pytest.approx([limit - 1] * 5)
