import numpy as np
import pandas as pd
import pytest

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.settlements import settle
from forwardcheck.market.sources.base import PRICES
from forwardcheck.market.stored import no_bars
from tests.expectations.markets import DAYS, checked, listed, members, quiet_bars, rows, scale, settlements


def repeat(bars, tickers, day):
    columns = [*PRICES, "volume"]
    bars.loc[rows(bars, tickers, day), columns] = bars.loc[rows(bars, tickers, day - 1), columns].to_numpy()


@pytest.mark.parametrize(("cutoff", "action"), [(DAYS[9], "block"), (DAYS[40], "note"), (None, "note")])
def test_faults_of_a_day_block_only_after_the_cutoff(cutoff, action):
    bars = quiet_bars(length=41)
    repeat(bars, "ABCDE", 30)
    bars = bars[~(rows(bars, "A", 10) | rows(bars, "BCD", 20) | rows(bars, "ABCDE", 40))]
    findings, panel = checked(bars, DAYS[:41], required=["A"], cutoff=cutoff)
    of_days = findings[findings["scope"] == "day"]
    faults = {20: "most_codes_absent", 30: "repeated_day", 40: "no_bars"}
    assert listed(of_days) == [(day, "", check, action) for day, check in faults.items()]
    assert of_days["detail"].str.contains("settle it as a closure").all()
    assert (10, "A", "required_absent", action.replace("block", "quarantine")) in listed(findings)
    assert panel.tradable.iloc[10].sum() == 4
    assert not panel.tradable.iloc[30].any()


def test_a_day_of_empty_prices_waits_and_is_no_suspension():
    bars = quiet_bars()
    bars.loc[rows(bars, "ABCD", 59), PRICES] = np.nan
    findings, panel = checked(bars, cutoff=DAYS[0])
    assert listed(findings)[0] == (59, "", "most_codes_absent", "block")
    assert len(findings) == 1 and not panel.tradable.iloc[59].any()


def test_an_exchange_closure_is_no_fault():
    days = Calendar("XNYS").sessions(pd.to_datetime(["2025-01-06", "2025-01-13"]))
    bars = quiet_bars("A", 5).assign(date=pd.to_datetime([f"2025-01-{day}" for day in (6, 7, 8, 10, 13)]))
    assert checked(bars, days, cutoff=days[0])[0].empty


def test_an_unknown_closure_blocks_until_it_is_declared():
    bars = quiet_bars()
    bars = bars[bars["date"] != DAYS[30]]
    assert listed(checked(bars, cutoff=DAYS[0])[0]) == [(30, "", "no_bars", "block")]
    bars, _, days = settle(bars, None, DAYS[:60], settlements((30, "", "closure", np.nan)))
    findings, panel = checked(bars, days, cutoff=DAYS[0])
    assert findings.empty
    assert panel.returns.loc[DAYS[31]].notna().all()


def test_bars_off_the_calendar_are_listed():
    findings, _ = checked(quiet_bars(), DAYS[:60].delete(30))
    assert listed(findings) == [(30, ticker, "off_calendar", "quarantine") for ticker in "ABCDE"]


def test_halts_in_a_market_of_three_do_not_block():
    bars = quiet_bars("ABC")
    findings, _ = checked(bars[~rows(bars, "AB", 30)], cutoff=DAYS[0])
    assert listed(findings) == [(30, "A", "missing", "note"), (30, "B", "missing", "note")]


def test_a_single_ticker_repeats_only_if_its_bar_has_a_range():
    bars = quiet_bars("A")
    bars.loc[rows(bars, "A", 19), PRICES] = 100.0
    repeat(bars, "A", 20)
    repeat(bars, "A", 30)
    findings, _ = checked(bars, cutoff=DAYS[0])
    assert listed(findings) == [(30, "", "repeated_day", "block")]


def test_years_with_only_an_index_are_no_fault():
    bars = quiet_bars("ABCDI")
    membership = members(*((ticker, 0, None) for ticker in "ABCD"))
    bars = bars[~rows(bars, "ABCD", 0, 29)]
    assert checked(bars, membership=membership, required=["I"], cutoff=DAYS[0])[0].empty


def test_a_source_that_never_gave_a_bar_blocks():
    findings, _ = checked(no_bars(), DAYS[:2], required=["SPY"], cutoff=DAYS[0])
    assert listed(findings) == [(0, "", "no_bars", "note"), (1, "", "no_bars", "block")]


def test_a_day_that_lost_only_its_volume_is_waited_for():
    bars = quiet_bars()
    bars.loc[rows(bars, "ABCD", 40), "volume"] = 0
    findings, panel = checked(bars, cutoff=DAYS[0])
    assert listed(findings) == [(40, "", "unfinished", "block")]
    assert panel.tradable.iloc[41].all()


@pytest.mark.parametrize(
    ("market", "index", "unfinished"), [(1, 0.15, True), (0.3, 0.36, False), (2.5, 0.38, True)]
)
def test_an_index_bar_is_unfinished_by_its_own_past_or_by_the_other_names(market, index, unfinished):
    bars = quiet_bars([*"ABCDEFGHIJKL", "^I"])
    scale(bars, rows(bars, "ABCDEFGHIJKL", 59), volume=market)
    scale(bars, rows(bars, ["^I"], 59), volume=index)
    findings, _ = checked(bars, named=["^I"], cutoff=DAYS[0])
    assert listed(findings) == [(59, "^I", "unfinished", "quarantine")] * unfinished


def test_weeks_of_unfinished_volumes_do_not_become_the_usual():
    bars = quiet_bars(["^I"], length=200)
    scale(bars, rows(bars, ["^I"], 170, 199), volume=0.15)
    assert not checked(bars, required=["^I"], cutoff=DAYS[0])[1].tradable.iloc[170:].any(axis=None)


def test_the_first_good_day_after_days_in_cents_is_used():
    bars = quiet_bars()
    scale(bars, rows(bars, "ABCDE", 40, 44), price=100)
    findings, panel = checked(bars, cutoff=DAYS[0])
    assert listed(findings) == [(day, "", "wrong_unit", "block") for day in range(40, 45)]
    assert panel.close.iloc[45].between(90, 110).all()


@pytest.mark.parametrize("full_days", [DAYS, DAYS[:59]])
def test_an_index_alone_may_have_a_third_of_its_volume_only_on_a_short_day(full_days):
    bars = quiet_bars(["^I"])
    scale(bars, rows(bars, ["^I"], 59), volume=0.36)
    findings, _ = checked(bars, required=["^I"], cutoff=DAYS[0], full_days=full_days)
    assert findings.empty == (DAYS[59] not in full_days)


def spoilt(fault):
    """Six names at prices far apart, whose day 40 has the fault."""
    bars = quiet_bars("ABCDEF")
    for place, ticker in enumerate("ABCDEF"):
        scale(bars, bars["ticker"] == ticker, price=2.0**place)
    columns = [*PRICES, "volume"]
    today, yesterday, before = (bars.loc[rows(bars, "ABCDEF", day), columns] for day in (40, 39, 38))
    bars.loc[today.index, columns] = np.asarray(fault(today, yesterday["close"].to_numpy(), before))
    return bars


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ("wrong_level", lambda bars, *_: bars * [0.5, 0.5, 0.5, 0.5, 1]),
        ("wrong_level", lambda bars, *_: bars * [3, 3, 3, 3, 1]),
        ("wrong_level", lambda bars, *_: np.roll(bars, 1, axis=0)),
        ("wrong_unit", lambda bars, *_: bars * [1, 1, 1, 1, 100]),
        ("stale_closes", lambda bars, last, _: bars.assign(**dict.fromkeys(PRICES, last))),
        ("stale_closes", lambda bars, last, _: bars.assign(close=last)),
        ("repeated_day", lambda bars, _, before: before),
    ],
)
def test_what_is_wrong_for_most_names_costs_that_day_alone(check, fault):
    findings, _ = checked(spoilt(fault), cutoff=DAYS[0])
    assert listed(findings) == [(40, "", check, "block")]


def test_a_crash_of_the_whole_market_is_no_fault():
    bars = spoilt(lambda bars, *_: bars * [0.7, 0.72, 0.5, 0.55, 4])
    scale(bars, rows(bars, "ABCDEF", 41, 59), price=0.55)
    findings, panel = checked(bars, cutoff=DAYS[0])
    assert set(findings["action"]) <= {"note"} and (panel.returns.iloc[40] < -0.4).all()
