"""Findings on a badly damaged market depend on neither later bars, row order, chunks nor `since`."""

import numpy as np
import pandas as pd
import pytest

from forwardcheck.expectations import validate
from forwardcheck.market.sources.base import PRICES
from tests.expectations.markets import DAYS, SUITES, members, quiet_bars, rows, scale, settlements

OPTIONS = {
    "suites": SUITES,
    "membership": members(*((ticker, 0, None) for ticker in "ABCDEFGLZ"), ("H", 50, 350)),
    "required": ["A"],
    "cutoff": DAYS[200],
    "settlements": settlements((370, "G", "delisting", 5)),
}


@pytest.fixture(scope="module")
def bars():
    bars = quiet_bars("ABCDEFGHL", 400)
    rng = np.random.default_rng(1)
    for price, volume in [(100, 1), (0.5, 2), (0.4, 30), (1, 0), (np.nan, 1), (1, 1e-5)]:
        scale(bars, rng.random(len(bars)) < 0.01, price, volume)
    scale(bars, rows(bars, "B", 20, 385), volume=0)
    scale(bars, rows(bars, "B", 386, 399), 0.1)
    scale(bars, rows(bars, "C", 340, 399), volume=1e-5)
    absent = rows(bars, "D", 300, 380) | rows(bars, "E", 335, 399) | rows(bars, "F", 100, 399)
    absent |= rows(bars, "L", 0, 349) | rows(bars, "ABCDEFGHL", 390) | (rng.random(len(bars)) < 0.02)
    return bars[~absent]


@pytest.fixture(scope="module")
def findings(bars):
    found = validate(bars, DAYS, **OPTIONS)
    assert found["check"].nunique() >= 13
    return found


@pytest.mark.parametrize("day", [150, 381])
def test_later_bars_change_no_finding(bars, findings, day):
    later = bars["date"] > DAYS[day]
    scrambled = bars.copy()
    columns = [*PRICES, "volume"]
    scrambled.loc[later, columns] = np.random.default_rng(day).permuted(bars.loc[later, columns].to_numpy())
    expected = findings[findings["date"] <= DAYS[day]]
    for found in validate(bars[~later], DAYS[: day + 1], **OPTIONS), validate(scrambled, DAYS, **OPTIONS):
        pd.testing.assert_frame_equal(found[found["date"] <= DAYS[day]], expected)


@pytest.mark.parametrize("day", [100, 376, 386])
def test_since_gives_the_tail_of_a_full_validation(bars, findings, day):
    expected = findings[findings["date"] >= DAYS[day]].reset_index(drop=True)
    pd.testing.assert_frame_equal(validate(bars, DAYS, since=DAYS[day], **OPTIONS), expected)


def test_row_order_and_chunks_do_not_matter(bars, findings, monkeypatch):
    monkeypatch.setattr("forwardcheck.expectations.history.CHUNK", 1000)
    pd.testing.assert_frame_equal(validate(bars.sample(frac=1, random_state=0), DAYS, **OPTIONS), findings)
