"""Services' deliveries, as the steps of a daily run store them."""

from datetime import date

import pandas as pd
import pytest

from forwardcheck.errors import StoreError
from forwardcheck.pipeline.bars import pull_bars, store_bars, validate_bars
from forwardcheck.pipeline.plan import plan_run
from forwardcheck.record.entries import Delivery
from forwardcheck.record.markets import read_market
from forwardcheck.settings import Settings
from tests.support import simulated_bars
from tests.vendors import KEY, Reply


def test_a_store_records_its_second_source_and_what_stands_unanswered(yahoo, tiingo, index, tmp_path):
    tiingo.bars = dict(list(simulated_bars(6, "2024-06-03", "2024-07-10").groupby("ticker")))
    yahoo.bars = {"^NDX": tiingo.bars.pop("^NDX")}
    index(dict.fromkeys(sorted(set(tiingo.bars) - {"SPY"})), joined="2024-06-24")
    quick = {"yahoo_per_hour": 1e9, "tiingo_per_hour": 1e9, "rate_limit_waits": ()}

    def run(day, **options):
        settings = Settings(store=str(tmp_path / "store"), **quick, **options)
        plan = plan_run(settings, until=date(2024, 7, day))
        store_bars(plan, validate_bars(pull_bars(plan), plan.suites))
        market = read_market(plan.ledger)
        assert plan.ledger.last(Delivery).details.borrowed == {"^NDX": "yahoo"}
        return market, set(zip(market.notes["ticker"], market.notes["check"], strict=True))

    _, notes = run(8, source="tiingo", borrow={"^NDX": "yahoo"})
    assert notes == {("^NDX", "borrowed")}

    yahoo.outage = yahoo.LIMITED
    tiingo.faults = {"SIM0006": [Reply(403, f"Invalid token {KEY}")]}
    market, notes = run(9)
    assert notes == {("^NDX", "borrowed"), ("^NDX", "unanswered"), ("SIM0006", "unanswered")}
    assert market.end == pd.Timestamp("2024-07-09")
    assert "unanswered" in set(market.all_findings["check"])
    assert not market.notes["detail"].str.contains(KEY).any()

    yahoo.outage = None
    market, notes = run(9)
    assert notes == {("^NDX", "borrowed")}
    assert (market.bars["date"] == market.end).sum() == 8

    with pytest.raises(StoreError, match="takes SPY from tiingo"):
        run(10, borrow={"SPY": "yahoo"})
