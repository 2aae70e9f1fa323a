"""Files that give an action wrongly, or a return twice, from the reader to the panel."""

import numpy as np
import pandas as pd
import pytest

from forwardcheck.expectations import validate
from forwardcheck.expectations.inspection import checked, read_source
from forwardcheck.market.actions import apply_actions
from forwardcheck.market.chain import chain
from forwardcheck.market.compact import merged
from forwardcheck.market.settlements import settle
from forwardcheck.market.sources.base import PRICES
from forwardcheck.market.stored import no_bars, normalise
from forwardcheck.settings import Settings
from tests.expectations import markets
from tests.expectations.markets import DAYS, SUITES, listed, settlements

DAY, LENGTH = 32, 45  # a Wednesday
ASIDE = np.nan


def on(value, otherwise=0.0, day=DAY):
    return np.where(np.arange(LENGTH) == day, value, otherwise)


def since(value, day=DAY):
    return np.where(np.arange(LENGTH) >= day, value, 1.0)


WAVE = 100 + np.where(abs(np.arange(LENGTH) - DAY) > 2, np.arange(LENGTH) % 2, 0)


def vendor(level=1.0, volume=1.0, **columns):
    """Quiet bars around 100 times `level`, which stand still around DAY."""
    close = WAVE * level
    prices = {"open": close, "high": close * 1.01, "low": close * 0.99, "close": close}
    shares = (1e6 + np.arange(LENGTH) * 1e3) * volume
    return pd.DataFrame({"date": DAYS[:LENGTH], **prices, "volume": shares, **columns})


def as_traded(level=1.0, volume=1.0, split=1.0, **columns):
    return vendor(level, volume, split=split, as_traded=1.0, **columns)


def yahoo(level=1.0, adjusted=1.0, dividend=0.0, split=0.0):
    return vendor(level, adj_close=WAVE * adjusted, dividend=dividend, split=split, as_traded=0.0)


BEFORE = np.roll(WAVE, 1)
CHANGE = 100 * (WAVE / BEFORE - 1)
# The bars, and their returns on the day before DAY, on it and after it.
CASES = {
    "spin_off_twice": (yahoo(1, since(1 / 0.7), on(30), on(1.3)), [0, ASIDE, 0]),
    "spin_off_twice_as_traded": (as_traded(since(0.8), split=on(1.25, 1), dividend=on(20)), [0, ASIDE, 0]),
    "only_adjusted_close_jumps": (vendor(adj_close=WAVE * since(1.5)), [0, ASIDE, 0]),
    "dividend_in_cents": (vendor(dividend=on(50)), [0, ASIDE, 0]),
    "dividend_a_day_early": (vendor(since(0.93), dividend=on(7, day=DAY - 1)), [ASIDE, ASIDE, 0]),
    "dividend_days_early": (vendor(since(0.9), dividend=on(10, day=DAY - 3)), [0, ASIDE, 0]),
    "split_a_day_early": (as_traded(since(0.75), split=on(4 / 3, 1, DAY - 1)), [ASIDE, ASIDE, 0]),
    "split_upside_down": (as_traded(since(1 / 1.2), split=on(1 / 1.2, 1)), [0, ASIDE, 0]),
    "large_split_upside_down": (as_traded(since(0.5), since(2), on(0.5, 1)), [0, ASIDE, 0]),
    "wrong_reverse_ratio": (as_traded(since(10), since(0.1), on(1 / 8, 1)), [0, ASIDE, 0]),
    "wrong_ratio": (as_traded(since(0.2), since(5), on(3, 1)), [0, ASIDE, 0]),
    "small_split_left_in": (yahoo(since(0.8), since(0.8), split=on(1.25)), [0, ASIDE, 0]),
    "large_split_left_in": (yahoo(since(0.25), since(0.25), split=on(4)), [0, 0, 0]),
    "adjusted_close_misses_a_dividend": (yahoo(since(0.94), since(0.94), on(6)), [0, 0, 0]),
    "listed_dividend_in_cents": (yahoo(since(0.995), 1, on(50)), [0, 0, 0]),
    "neither_reading_proven": (yahoo(since(0.95), since(0.95), on(10)), [0, ASIDE, 0]),
    "bonus_in_previous_close": (vendor(since(0.8), previous_close=BEFORE * since(0.8)), [0, 0, 0]),
    "dividend_in_previous_close": (vendor(since(0.99), previous_close=BEFORE * since(0.99)), [0, 0, 0]),
    "bonus_in_percent": (vendor(since(0.8), pct_change=CHANGE), [0, 0, 0]),
    "bonus_in_a_fraction": (vendor(since(0.8), pct_change=CHANGE / 100), [0, 0, 0]),
    # Real moves.
    "fall_on_ex_date": (yahoo(since(0.73), since(0.73 / 0.98), on(2)), [0, 0.73 / 0.98 - 1, 0]),
    "rise_on_ex_date": (vendor(since(1.2), dividend=on(5)), [0, 0.25, 0]),
    "fall_with_a_split": (as_traded(since(0.4), since(2), on(2, 1)), [0, -0.2, 0]),
    "fall_with_an_adjusted_split": (
        yahoo(since(0.65), since(0.65), split=on(2)).eval("high = high * 1.2"),
        [0, -0.35, 0],
    ),
    "fall_with_a_reverse_split": (as_traded(since(1.3), on(4, 1), on(0.5, 1)), [0, -0.35, 0]),
    "fall_with_a_stock_dividend": (as_traded(since(0.9 / 1.1), split=on(1.1, 1)), [0, -0.1, 0]),
    "fall_with_a_bonus": (vendor(since(0.72), previous_close=BEFORE * on(0.8, since(0.72))), [0, -0.1, 0]),
    "change_from_the_open": (vendor(since(0.9), pct_change=0.0), [0, -0.1, 0]),
    "previous_close_of_another_basis": (vendor(since(0.9), previous_close=BEFORE * 2), [0, -0.1, 0]),
    "row_absent": (
        vendor(since(0.9, DAY - 1), previous_close=BEFORE * since(0.9)).drop(DAY - 1),
        [np.nan, np.nan, 0],
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def pulled():
    return pd.concat([apply_actions(bars.assign(ticker=name)) for name, (bars, _) in CASES.items()])


@pytest.fixture(scope="module")
def market(pulled):
    return markets.checked(normalise(pulled))


@pytest.mark.parametrize("name", CASES)
def test_a_return_is_right_or_set_aside(market, name):
    returns = market[1].returns[name]
    assert returns.iloc[DAY - 1 : DAY + 2].tolist() == pytest.approx(CASES[name][1], abs=1e-9, nan_ok=True)
    assert returns.iloc[DAY + 2 :].notna().all()


def test_a_previous_close_after_an_absent_row_is_no_action(market):
    assert market[1].close["row_absent"].iloc[[DAY - 2, DAY]].tolist() == pytest.approx([100, 90])


def test_a_finding_names_both_readings(market):
    details = market[0].query("check != 'quiet_gap' and check != 'large_move'").set_index("ticker")["detail"]
    assert (
        "at 1.5 times the last close with the source's dividend or split, and at 1 times"
        in details["dividend_in_cents"]
    )
    assert "both 0.95 and 1.05 times" in details["neither_reading_proven"]
    assert "both 1 and 0.8 times" in details["bonus_in_previous_close"]


def test_daily_pulls_of_a_rescaled_window_give_the_same_bars_and_findings(pulled, market):
    stored = no_bars()
    for last in range(DAY - 1, DAY + 9, 3):
        windows = []
        for name, (bars, _) in CASES.items():
            window = bars[bars["date"].between(DAYS[0 if stored.empty else last - 8], DAYS[last])]
            windows.append(window.assign(ticker=name, **window.filter(["adj_close"]) * last))
        stored = merged(stored, chain(stored, pd.concat(map(apply_actions, windows))).rows)
        if last == DAY - 1:
            known_then = market[0][market[0]["date"] <= DAYS[last]]
            pd.testing.assert_frame_equal(markets.checked(stored)[0], known_then)
    found = validate(stored, DAYS[: last + 1], suites=SUITES, since=DAYS[DAY - 3])
    expected = market[0][market[0]["date"].between(DAYS[DAY - 3], DAYS[last])]
    assert listed(found) == listed(expected)


def test_an_action_on_a_halted_day_is_checked_with_the_next_move():
    bars = normalise(apply_actions(vendor(volume=on(0, 1), dividend=on(30)).assign(ticker="A")))
    assert listed(markets.checked(bars)[0])[1:] == [(DAY + 1, "A", "action_not_shown", "quarantine")]


def test_a_spinoff_settlement_gives_the_true_return_whatever_the_vendor_did():
    files = {"twice": yahoo(1, since(1 / 0.75), on(25), on(1.25)), "never": vendor(1.25 * since(0.8))}
    bars = normalise(pd.concat([apply_actions(file.assign(ticker=name)) for name, file in files.items()]))
    given = settlements(*((DAY, name, "spinoff", 30) for name in files))
    findings, panel = markets.checked(settle(bars, None, DAYS, given)[0])
    assert findings.empty
    assert panel.returns.iloc[DAY : DAY + 2].to_numpy().ravel() == pytest.approx([0.04, 0.04, 0, 0])


@pytest.mark.parametrize("heading", ["pre_close", "Prev Close", "Change %", "pct_chg"])
def test_a_files_stated_columns_reach_the_check(tmp_path, heading):
    stated = BEFORE * since(0.8) if "lose" in heading else CHANGE
    vendor(since(0.8)).assign(Change="up", **{heading: stated}).iloc[::-1].to_csv(
        tmp_path / "A.csv", index=False
    )
    as_read, _ = read_source(str(tmp_path / "A.csv"), "observed", Settings())
    assert as_read["adj_close"].tolist()[::-1] == pytest.approx(WAVE)
    assert as_read["adj_volume"].iloc[0] == pytest.approx(as_read["volume"].iloc[0] * 0.8)
    assert as_read[PRICES].iloc[0].tolist() == pytest.approx([80, 80.8, 79.2, 80])


def test_no_true_return_of_real_dividends_and_splits_is_set_aside(real_data):
    _, market = read_source(str(real_data / "us/with_actions.parquet"), None, Settings())
    assert market.bars["listed_split"].count() > 5
    assert set(checked(market, Settings()).findings["action"]) <= {"note"}


def test_a_spin_off_counted_twice_is_found_in_prices_that_are_adjusted_already(tmp_path):
    vendor(since(1.3), **{"Dividends": on(25), "Stock Splits": on(1.25)}).to_csv(tmp_path / "A.csv")
    findings = checked(read_source(str(tmp_path / "A.csv"), "observed", Settings())[1], Settings()).findings
    assert listed(findings) == [(DAY, "A", "action_not_shown", "quarantine")]
