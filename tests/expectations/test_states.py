import numpy as np
import pytest

from forwardcheck.market.findings import GONE_AFTER
from tests.expectations.markets import DAYS, checked, listed, members, quiet_bars, rows, scale, settlements


def test_a_name_that_stops_is_missing_and_then_gone_with_its_history_kept():
    bars = quiet_bars(length=100)
    findings, panel = checked(bars[~rows(bars, "A", 20, 99)], cutoff=DAYS[0])
    gone = 19 + GONE_AFTER
    assert listed(findings) == [
        *((day, "A", "missing", "note") for day in range(20, gone)),
        (gone, "A", "gone", "note"),
    ]
    assert panel.tradable["A"].sum() == 20
    assert panel.payout["A"].dropna().to_dict() == {DAYS[gone]: 1.0}
    assert panel.last_close["A"].iloc[gone] == panel.close["A"].iloc[19]


def test_a_former_member_is_not_missing():
    bars = quiet_bars("AB")
    findings, _ = checked(bars[~rows(bars, "A", 20, 59)], membership=members(("A", 0, 22), ("B", 0, None)))
    assert listed(findings) == [(20, "A", "missing", "note"), (21, "A", "missing", "note")]


def test_no_return_crosses_from_one_company_to_the_next_under_a_symbol():
    bars = quiet_bars(length=100)
    scale(bars, rows(bars, "A", 80, 99), 1.3)
    findings, panel = checked(bars[~rows(bars, "A", 20, 79)])
    assert listed(findings)[-1] == (80, "A", "relisted", "quarantine")
    assert np.isnan(panel.returns["A"].iloc[80])
    assert panel.close["A"].iloc[80] == pytest.approx(panel.close["A"].iloc[19])
    assert not panel.seasoned["A"].iloc[80:].any()


def test_a_long_suspension_settled_as_real_is_no_exit_and_its_gap_counts():
    bars = quiet_bars(length=100)
    scale(bars, rows(bars, "A", 80, 99), 0.5)
    findings, panel = checked(
        bars[~rows(bars, "AB", 20, 79)], settlements=settlements((80, "A", "real", np.nan))
    )
    assert listed(findings[findings["check"] != "missing"]) == [
        (19 + GONE_AFTER, "B", "gone", "note"),
        (80, "A", "large_move", "note"),
        (80, "B", "relisted", "quarantine"),
    ]
    assert panel.close["A"].iloc[80] / panel.close["A"].iloc[19] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(("state", "length"), [("missing", 21), ("halted", 21), ("halted", 60)])
def test_a_halt_has_no_fills_or_returns_and_its_reopening_gap_counts(state, length):
    bars = quiet_bars(length=100)
    halt, reopening = rows(bars, "A", 20, 19 + length), 20 + length
    scale(bars, rows(bars, "A", reopening, 99), 0.5)
    scale(bars, halt, volume=0)
    findings, panel = checked(bars[~halt] if state == "missing" else bars, cutoff=DAYS[0])
    assert findings["check"].tolist() == [state] * length + ["large_move"]
    assert not panel.tradable["A"].iloc[20:reopening].any()
    assert panel.returns["A"].iloc[20 : reopening + 1].isna().all()
    assert panel.close["A"].iloc[reopening] / panel.close["A"].iloc[19] == pytest.approx(0.5, abs=0.03)


def test_a_member_never_served_is_noted_once_a_year_and_never_blocks():
    membership = members(("A", 0, None), *((ticker, 5, None) for ticker in "XYZ"))
    findings, _ = checked(quiet_bars("A", 300), membership=membership, cutoff=DAYS[0])
    new_year = DAYS.searchsorted("2021-01-01")
    assert listed(findings) == [(day, name, "unavailable", "note") for day in (5, new_year) for name in "XYZ"]


def test_a_settled_delisting_pays_its_price_once():
    bars = quiet_bars(length=100)
    bars.loc[rows(bars, "AB", 19), "traded_close"] = 40.0
    bars = bars[~(rows(bars, "A", 20, 99) | rows(bars, "B", 21, 99))]
    findings, panel = checked(
        bars, settlements=settlements((20, "A", "delisting", 10), (20, "B", "delisting", 0))
    )
    assert findings["check"].tolist() == ["gone", "delisted", "gone"]
    assert panel.payout.stack().dropna().to_dict() == {(DAYS[20], "A"): 0.25, (DAYS[20], "B"): 0.0}


def test_a_delisting_that_cannot_apply_is_listed():
    bars = quiet_bars(length=100)
    late_and_misspelt = settlements((90, "A", "delisting", 10), (90, "Q", "delisting", 10))
    findings, _ = checked(bars[~rows(bars, "A", 20, 99)], settlements=late_and_misspelt)
    assert listed(findings)[-2:] == [(90, ticker, "unused_settlement", "note") for ticker in "AQ"]


@pytest.mark.parametrize(("leaves", "state"), [(None, None), (75, 75), (30, 61)])
def test_a_member_is_the_same_company_however_long_its_suspension(leaves, state):
    bars = quiet_bars(length=100)
    scale(bars, rows(bars, "A", 80, 99), price=0.03, volume=3)
    membership = members(("A", 0, leaves), *((ticker, 0, None) for ticker in "BCDE"))
    bars = bars[~rows(bars, "A", 20, 79)]
    findings, panel = checked(bars, membership=membership)
    assert [day for day, _, check, _ in listed(findings) if check == "gone"] == [state] * bool(state)
    gap = panel.close["A"].iloc[80] / panel.close["A"].iloc[19] - 1
    assert gap == pytest.approx(0 if state else -0.97, abs=0.01)
    later = checked(bars, membership=membership, since=DAYS[70])[0]
    assert listed(later) == listed(findings[findings["date"] >= DAYS[70]])
