import numpy as np
import pandas as pd

from forwardcheck.market.findings import FINDING_TYPES, merge_runs
from tests.expectations.markets import DAYS, checked, listed, quiet_bars, rows, scale


def test_clean_bars_have_no_findings():
    findings, _ = checked(quiet_bars())
    assert findings.empty
    assert (
        findings.dtypes.to_dict()
        == pd.DataFrame(columns=list(FINDING_TYPES)).astype(FINDING_TYPES).dtypes.to_dict()
    )
    assert merge_runs(findings, DAYS).empty


def test_each_unusable_bar_is_quarantined_once():
    defects = [
        *(
            (column, value, "invalid_price")
            for column in ("open", "high", "low", "close")
            for value in (np.nan, np.inf, 0, -1)
        ),
        ("volume", 0, "halted"),
        ("volume", np.nan, "halted"),
        ("volume", -5, "invalid_volume"),
        ("volume", np.inf, "invalid_volume"),
        ("high", 90, "high_below_low"),
        ("close", 120, "outside_range"),
        ("low", 1, "absurd_range"),
        ("copies", 2, "conflicting_duplicate"),
    ]
    bars = quiet_bars()
    for day, (column, value, _) in enumerate(defects, 10):
        bars.loc[rows(bars, "A", day), column] = value
    findings, panel = checked(bars)
    assert listed(findings) == [
        (day, "A", check, "quarantine") for day, (*_, check) in enumerate(defects, 10)
    ]
    assert panel.tradable["A"].sum() == 60 - len(defects)


def test_an_index_without_volume_is_usable():
    bars = quiet_bars(["^A", "^B"]).assign(volume=np.repeat([0, np.nan], 60))
    findings, panel = checked(bars)
    assert findings.empty
    assert panel.tradable.all(axis=None)


def test_a_carried_price_before_the_first_trade_is_a_halt():
    bars = quiet_bars("AB")
    bars.loc[rows(bars, "A", 0, 9), ["open", "high", "low", "close", "volume"]] = [100, 100, 100, 100, 0]
    assert checked(bars)[1].returns["A"].iloc[:10].isna().all()


def test_stale_prices_are_noted_and_merged_into_a_run():
    bars = quiet_bars()
    bars.loc[rows(bars, "A", 10, 19) | rows(bars, "A", 30, 35), ["open", "high", "low", "close"]] = 100.0
    scale(bars, rows(bars, "B", 16, 17), volume=0)
    runs = merge_runs(checked(bars)[0], DAYS)
    assert runs[["first", "last", "days", "ticker", "check", "action"]].to_numpy().tolist() == [
        [DAYS[15], DAYS[19], 5, "A", "stale_price", "note"],
        [DAYS[16], DAYS[17], 2, "B", "halted", "quarantine"],
        [DAYS[35], DAYS[35], 1, "A", "stale_price", "note"],
    ]
