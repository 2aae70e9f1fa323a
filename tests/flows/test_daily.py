from datetime import date

import pandas as pd
import pytest
from prefect.artifacts import Artifact

from forwardcheck.errors import ForwardcheckError, StoreError
from forwardcheck.record.entries import Failed, Reported
from forwardcheck.record.markets import read_market
from forwardcheck.results.status import status
from tests.support import exported, issued, ledger_at, run, tiny_spec, write_source

DAY = date(2024, 7, 17)
PRICES = ["open", "high", "low", "close"]


def last_forecast(store):
    return f"{issued(store)['date'].max():%Y-%m-%d}"


def test_with_nothing_new_a_run_adds_nothing(store, source):
    assert run(store, [tiny_spec()], source, DAY)
    written = {path: path.stat().st_mtime_ns for path in store.rglob("*.*") if path.is_file()}
    assert not run(store, until=DAY)
    assert not run(store, until=date(2024, 7, 10))
    assert {path: path.stat().st_mtime_ns for path in store.rglob("*.*") if path.is_file()} == written
    assert "Through 2024-07-17" in Artifact.get("forwardcheck-summary").data


def test_a_store_on_s3_holds_the_same_record(store, source, bucket):
    for location in (store, f"{bucket}/record"):
        run(location, [tiny_spec()], source, DAY)
    pd.testing.assert_frame_equal(issued(f"{bucket}/record"), issued(store))
    assert status(ledger_at(f"{bucket}/record")).report.startswith(f"{bucket}/record/reports/2024-07-17")


def test_one_failing_spec_stops_no_other_and_still_fails_the_run(store, source):
    specs = [
        tiny_spec(name="lost", benchmark="NOWHERE"),
        tiny_spec(name="typo", features=["volatilty_21"]),
        tiny_spec(),
    ]
    with pytest.raises(ForwardcheckError, match=r"(?s)lost needs bars of NOWHERE.*typo: volatilty_21 is not"):
        run(store, specs, source, DAY)
    assert set(issued(store)["spec"]) == {"tiny"}
    assert [entry.spec for entry in ledger_at(store).find(Failed)] == ["lost", "typo"]
    assert ledger_at(store).find(Reported)


def test_grades_follow_the_ledgers_clock(store, source, set_clock, no_reports):
    set_clock("2024-07-24T17:00-04:00")
    run(store, [tiny_spec()], source)
    set_clock("2024-07-26T09:29-04:00")  # a minute before the next open
    run(store)
    set_clock("2024-08-05T11:00-04:00")  # a week missed, across a month's start; today's bar is unfinished
    run(store)
    days = exported(store, "forecasts").groupby("date").first()
    grades = days["grade"].astype(str)
    assert set(grades[:"2024-07-23"]) == {"backfill"}
    assert grades["2024-07-24":].tolist() == ["live", "live", *["late"] * 6]
    assert days["fit_date"]["2024-07-31":].dt.strftime("%m-%d").tolist() == ["07-01", "08-01", "08-01"]

    set_clock("2024-08-02T17:00-04:00")
    with pytest.raises(StoreError, match="Set the clock right"):
        run(store)


def test_a_simulated_market_is_never_live(store, set_clock, no_reports):
    set_clock("2024-07-24T17:00-04:00")
    run(store, [tiny_spec()], "simulated:8")
    assert set(exported(store, "forecasts")["grade"]) == {"backfill"}
    assert exported(store, "forecasts")["simulated"].all()


def test_status_is_stale_once_a_days_forecast_can_no_longer_be_live(store, source, set_clock):
    set_clock("2024-07-19T17:00-04:00")
    run(store, [tiny_spec()], source)
    set_clock("2024-07-23T09:29-04:00")
    assert not status(ledger_at(store)).stale
    set_clock("2024-07-23T09:31-04:00")
    assert status(ledger_at(store)).overdue == ["tiny"]


def test_a_years_turn_chooses_a_new_universe_and_keeps_the_stored_ones(store, bars, tmp_path, no_reports):
    spec = tiny_spec(universe={"top": 3}, refit={"every": "never"})
    run(store, [spec], write_source(tmp_path / "source", bars), date(2024, 12, 27))
    before = set(issued(store).set_index("date").loc["2024-12-27", "ticker"])
    outsider = max(set(bars["ticker"]) - before - {"SPY", "^NDX"})
    caps = pd.DataFrame({"date": ["2023-12-15", "2024-12-15"], "ticker": outsider, "market_cap": 1e12})
    caps.to_csv(tmp_path / "source" / "market_caps.csv", index=False)
    run(store, until=date(2025, 1, 3))
    names = issued(store).groupby("date")["ticker"].agg(set)
    assert names["2024-12-31"] == before
    assert outsider in names["2025-01-02"] and len(names["2025-01-02"]) == 3


def test_a_day_whose_volume_comes_late_is_forecast_by_the_second_try(
    store, bars, tmp_path, set_clock, no_reports
):
    set_clock("2024-07-17T17:30-04:00")
    silent = bars.assign(volume=bars["volume"].mask(bars["date"] == str(DAY), 0))
    run(store, [tiny_spec()], write_source(tmp_path / "source", silent))
    assert not run(store)
    set_clock("2024-07-18T07:00-04:00")
    run(store, source=write_source(tmp_path / "source", bars))
    assert set(exported(store, "forecasts").set_index("date").loc[str(DAY) :, "grade"]) == {"live"}


def test_a_named_stock_without_a_bar_blocks_no_day(store, bars, tmp_path, no_reports):
    source = write_source(
        tmp_path / "source", bars[(bars["ticker"] != "SIM0001") | (bars["date"] < str(DAY))]
    )
    membership = pd.DataFrame({"ticker": ["SIM0002"], "start": "2020-01-02", "end": ""})
    membership.to_csv(tmp_path / "source" / "membership.csv", index=False)
    run(store, [tiny_spec(universe={"tickers": ["SIM0001", "SIM0002"]})], source, DAY)
    assert last_forecast(store) == str(DAY)
    assert exported(store, "findings")[["ticker", "check"]].to_numpy().tolist() == [["SIM0001", "missing"]]


def test_a_declared_closure_skips_the_day_and_is_listed(store, bars, tmp_path, monkeypatch):
    source = write_source(tmp_path / "source", bars[bars["date"] != "2024-07-18"])
    (tmp_path / "settled.csv").write_text("date,ticker,kind,value,reason\n2024-07-18,,closure,,A storm\n")
    monkeypatch.setenv("FORWARDCHECK_SETTLEMENTS", str(tmp_path / "settled.csv"))
    run(store, [tiny_spec()], source, date(2024, 7, 19))
    monkeypatch.delenv("FORWARDCHECK_SETTLEMENTS")
    run(store, until=date(2024, 7, 22))
    ledger = ledger_at(store)
    assert issued(store)["date"].drop_duplicates().dt.day.tolist()[-3:] == [17, 19, 22]
    assert b"A storm" in ledger.get(ledger.last(Reported), "index.html")


def test_a_rescale_is_no_news_and_a_revision_moves_outcomes_but_no_forecast(
    store, bars, tmp_path, no_reports
):
    run(store, [tiny_spec()], write_source(tmp_path / "source", bars), DAY)
    before, forecasts = exported(store, "forecasts"), issued(store)
    halved = bars.assign(**{price: bars[price] / 2 for price in PRICES}, volume=bars["volume"] * 2)
    assert not run(store, source=write_source(tmp_path / "source", halved), until=DAY)

    ticker = before["ticker"].iloc[0]
    halved.loc[(halved["ticker"] == ticker) & (halved["date"] == "2024-07-09"), PRICES] *= 1.05
    assert run(store, source=write_source(tmp_path / "source", halved), until=DAY)
    pd.testing.assert_frame_equal(issued(store), forecasts)
    moved = (exported(store, "forecasts")["realised"] - before["realised"]).abs() > 1e-4
    assert set(before.loc[moved, "ticker"]) == {ticker}
    assert set(exported(store, "findings").query("check == 'revision'")["ticker"]) == {ticker}


def test_a_source_error_is_recorded_and_appends_no_forecast(store, tmp_path, bars, no_reports):
    run(store, [tiny_spec()], write_source(tmp_path / "source", bars), DAY)
    write_source(
        tmp_path / "source",
        bars.assign(date=bars["date"] - pd.DateOffset(years=20)).drop_duplicates(["date", "ticker"]),
    )
    with pytest.raises(ForwardcheckError, match="has no bars"):
        run(store, until=date(2024, 7, 22))
    assert last_forecast(store) == "2024-07-17"
    assert "has no bars" in status(ledger_at(store)).failures[0]


def test_a_folder_with_someones_index_page_is_not_taken_over(tmp_path, source):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(StoreError, match="empty --store"):
        run(tmp_path, [tiny_spec()], source, DAY)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_bars_that_share_no_day_with_the_stored_ones_are_not_chained_blindly(
    store, bars, tmp_path, no_reports
):
    run(store, [tiny_spec()], write_source(tmp_path / "source", bars), DAY)
    later = bars["date"] > str(DAY)
    with pytest.raises(ForwardcheckError, match="shares no day with the stored bars"):
        run(store, source=write_source(tmp_path / "source", bars[later]), until=date(2024, 7, 18))

    run(
        store,
        source=write_source(tmp_path / "source", bars[later | (bars["ticker"] != "SIM0001")]),
        until=date(2024, 7, 18),
    )
    returns = read_market(ledger_at(store)).panel("SPY").returns.loc["2024-07-18"]
    assert list(returns.index[returns.isna()]) == ["SIM0001"]
