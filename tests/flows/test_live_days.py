"""Live bars come unfinished, late and wrong. Each test runs the flow under an injected clock."""

import shutil
import tracemalloc
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from benchmarks.rehearsal import CALENDAR, Rehearsal
from forwardcheck import clock, open_record
from forwardcheck.audit.verification import audit
from forwardcheck.errors import ForwardcheckError, InputError
from forwardcheck.market.sources.base import PRICES, Listing
from forwardcheck.market.sources.folder import FolderSource
from forwardcheck.pipeline.faults import not_final_yet
from forwardcheck.pipeline.plan import plan_run
from forwardcheck.record.entries import Delivery, Failed
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.results.assessing import assess
from forwardcheck.results.checkup import health_of
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import to_toml
from tests.support import exported, issued, ledger_at, run, simulated_bars, tiny_spec, write_source

pytestmark = pytest.mark.usefixtures("unorchestrated", "no_reports")
BARS = simulated_bars(14, start="2023-05-01", end="2025-01-10").query("ticker > 'SIM0004'")
STOCKS = sorted(set(BARS["ticker"]) - {"SPY", "^NDX"})
MEMBERS = pd.DataFrame({"ticker": STOCKS, "start": pd.Timestamp("2020-01-02"), "end": pd.NaT})
RULES = {
    "market": {"kind": "trailing", "features": ["beta_21"]},
    "rule": {"kind": "trailing", "baseline": True, "features": ["volatility_5"]},
}
COMMON = {
    "start": date(2024, 1, 2),
    "forecasters": RULES,
    "books": {"calm": {"rule": "hold_class", "hold": "calm"}},
}
NAMES = tiny_spec(**COMMON, universe={"top": 8})
INDEX = tiny_spec(
    **COMMON | {"forecasters": {"rule": RULES["rule"]}},
    name="index",
    benchmark="^NDX",
    universe={"tickers": ["^NDX"]},
)
DAY, NEXT, AFTER = map(pd.Timestamp, ["2024-07-18", "2024-07-19", "2024-07-22"])


def on(bars, day, tickers=None):
    return (bars["date"] == day) & bars["ticker"].isin(tickers or bars["ticker"].unique())


def changed(bars, rows, columns, factor):
    return bars.assign(**{column: bars[column].mask(rows, bars[column] * factor) for column in columns})


def deliverer(store, folder, patch):
    def at(bars, day, time="07:00", members=MEMBERS, specs=(), into=store, **options):
        """Runs on the bars up to a day, that evening or the next morning."""
        morning = CALENDAR.next_open(pd.DatetimeIndex([day]))[0]
        moment = datetime.fromisoformat(f"{(day if time > '16:00' else morning):%Y-%m-%d}T{time}-04:00")
        patch.setattr(clock, "now", lambda: moment)
        source = write_source(folder / "source", bars[bars["date"] <= day])
        members.to_csv(folder / "source" / "membership.csv", index=False)
        return run(into, specs, source, **options)

    return at


@pytest.fixture(scope="module")
def eve(prefect_server, tmp_path_factory):
    """A store that stands at the day before DAY."""
    folder = tmp_path_factory.mktemp("eve")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)
        deliverer(folder / "store", folder, patch)(BARS, DAY - pd.Timedelta(days=1), specs=[NAMES, INDEX])
    return folder / "store"


@pytest.fixture
def deliver(eve, store, tmp_path, monkeypatch):
    return deliverer(shutil.copytree(eve, store), tmp_path, monkeypatch)


def grades(store, day, spec="tiny", forecaster="rule"):
    rows = exported(store, "forecasts", spec=spec).query("date == @day and forecaster == @forecaster")
    return dict(zip(rows["ticker"], rows["grade"], strict=True))


def health(store):
    ledger = ledger_at(store)
    market = read_market(ledger)
    return health_of(
        ledger, market, {name: assess(ledger, each, market) for name, each in registrations(ledger).items()}
    )


def test_no_forecast_rests_on_an_index_volume_that_is_not_final(deliver, store):
    deliver(changed(BARS, on(BARS, DAY, ["^NDX"]), ["volume"], 0.15), DAY, "17:30")
    assert not grades(store, DAY, "index") and len(grades(store, DAY)) == 8
    assert "2024-07-18 of ^NDX is waited for" in health(store).lines()[0]
    deliver(BARS, DAY)
    assert grades(store, DAY, "index") == {"^NDX": "live"}
    assert exported(store, "findings").empty


def test_a_half_days_volume_is_final(deliver, store):
    deliver(changed(BARS, on(BARS, DAY), ["volume"], 0.4), DAY, "17:30")
    assert grades(store, DAY, "index") == {"^NDX": "live"}


def test_only_forecasters_that_read_the_benchmark_wait_for_its_close(deliver, store):
    deliver(changed(BARS, on(BARS, DAY, ["SPY"]), ["close"], np.nan), DAY, "17:30")
    assert len(grades(store, DAY)) == 8 and not grades(store, DAY, forecaster="market")
    assert "No forecast today, for want of an input: tiny market" in health(store).lines()[-1]
    deliver(BARS, DAY)
    assert list(grades(store, DAY, forecaster="market").values()) == ["live"] * 8


@pytest.mark.parametrize(("column", "factor"), [("close", np.nan), ("volume", 0.1)])
def test_a_day_that_is_unfinished_for_all_is_waited_for_and_no_failure(deliver, store, column, factor):
    deliver(changed(BARS, on(BARS, DAY), [column], factor), DAY, "17:30")
    assert not grades(store, DAY) and not ledger_at(store).find(Failed)
    deliver(BARS, DAY)
    assert set(grades(store, DAY).values()) == {"live"} and exported(store, "findings").empty


def test_a_source_says_when_its_day_is_final(deliver, store, monkeypatch):
    monkeypatch.setattr(FolderSource, "final_hour", 30, raising=False)
    assert not deliver(BARS, DAY, "22:00")
    told = not_final_yet(plan_run(load_settings(store=str(store))))
    assert "ready at 06:00 on 2024-07-19 (America/New_York); a run from then until 09:30" in told
    assert deliver(BARS, DAY, "06:00")
    assert not_final_yet(plan_run(load_settings(store=str(store)))) is None


def test_a_late_name_earns_the_grade_of_its_own_row(deliver, store):
    first, second, *_ = grades(store, DAY - pd.Timedelta(days=1))
    deliver(BARS[~on(BARS, DAY, [first, second])], DAY, "06:00")
    assert health(store).late == [first, second]
    deliver(BARS[~on(BARS, DAY, [second])], DAY, "09:29")
    deliver(BARS, DAY, "09:31")
    found = grades(store, DAY)
    assert (found.pop(second), len(found), set(found.values())) == ("late", 7, {"live"})
    assert not audit(load_settings(store=str(store)), DAY.date()).faults


def test_a_null_index_bar_is_a_gap_in_its_own_spec_alone(deliver, store):
    bars = changed(BARS, on(BARS, DAY, ["^NDX"]), [*PRICES, "volume"], np.nan)
    with pytest.raises(ForwardcheckError, match=r"2024-07-18 of \^NDX is blocked"):
        deliver(bars, DAY)
    deliver(bars, NEXT)
    assert set(grades(store, DAY).values()) == {"live"} and grades(store, NEXT, "index") == {"^NDX": "live"}
    assert "Gaps: index 2024-07-18." in health(store).lines()


def test_one_missing_bar_costs_a_name_that_day_alone(deliver, store):
    name = next(iter(grades(store, DAY - pd.Timedelta(days=1))))
    deliver(BARS[~on(BARS, DAY, [name])], pd.Timestamp("2024-07-26"))
    days = issued(store).query("ticker == @name and forecaster == 'rule' and date >= @DAY")["date"]
    assert days.dt.day.tolist() == [19, 22, 23, 24, 25, 26]


def swapped(bars, rows):
    return bars.assign(high=bars["high"].mask(rows, bars["low"]), low=bars["low"].mask(rows, bars["high"]))


def yesterday_again(bars, day):
    before = bars.loc[bars["date"] < day, "date"].max()
    return pd.concat([bars[~on(bars, day)], bars[on(bars, before)].assign(date=day)], ignore_index=True)


DAY_FAULTS = {
    "no_bars": lambda bars, day: changed(bars, on(bars, day), PRICES, np.nan),
    "most_codes_absent": lambda bars, day: bars[~on(bars, day, STOCKS[2:])],
    "repeated_day": yesterday_again,
    "wrong_unit": lambda bars, day: changed(bars, on(bars, day), PRICES, 100),
    "malformed_day": lambda bars, day: swapped(bars, on(bars, day) & (bars["ticker"] != STOCKS[0])),
}


@pytest.mark.parametrize("fault", DAY_FAULTS)
def test_a_faulty_day_is_waited_for_then_a_gap_and_at_last_filled(deliver, store, fault):
    bars = DAY_FAULTS[fault](BARS, DAY)
    with pytest.raises(ForwardcheckError, match="2024-07-18 is blocked"):
        deliver(bars, DAY)
    deliver(bars, NEXT)
    assert not grades(store, DAY) and list(grades(store, NEXT).values()) == ["live"] * 8
    assert exported(store, "findings").query("action == 'block'")["check"].tolist() == [fault]
    deliver(BARS, AFTER)
    assert list(grades(store, DAY).values()) == ["late"] * 8
    assert exported(store, "findings").empty


def test_a_gap_fails_only_the_run_that_first_meets_it(deliver, store):
    with pytest.raises(ForwardcheckError, match="2024-07-18 is a gap"):
        deliver(BARS[~on(BARS, DAY)], NEXT)
    assert set(grades(store, NEXT).values()) == {"live"}
    deliver(BARS[~on(BARS, DAY)], AFTER)


@pytest.mark.parametrize("members", [MEMBERS.head(2), MEMBERS.head(7), MEMBERS.assign(start="soon")])
def test_a_faulty_membership_table_is_refused_and_the_stored_one_serves(deliver, store, members):
    with pytest.raises(ForwardcheckError, match="what is stored serves"):
        deliver(BARS, pd.Timestamp("2025-01-02"), members=members)
    assert len(grades(store, pd.Timestamp("2025-01-02"))) == 8


def test_a_membership_table_without_its_former_members_is_refused(deliver):
    former = pd.DataFrame({"ticker": list("ABCD"), "start": MEMBERS["start"][0], "end": DAY})
    deliver(BARS, DAY, members=pd.concat([MEMBERS, former]))
    with pytest.raises(ForwardcheckError, match="has 10 tickers where the stored one has 14"):
        deliver(BARS, NEXT)


def test_an_unreadable_series_costs_no_other_table(deliver, store, tmp_path):
    (series := tmp_path / "source" / "series").mkdir(parents=True)
    (series / "A.csv").write_text("<html>Too many requests</html>")
    (series / "B.csv").write_text("date,value\n2024-07-18,12.5\n")
    with pytest.raises(ForwardcheckError, match=r"what is stored serves.*A\.csv"):
        deliver(BARS, DAY, members=MEMBERS.head(-1))
    market = read_market(ledger_at(store))
    assert market.series["value"].tolist() == [12.5] and len(market.listing.membership) == len(MEMBERS) - 1


def test_a_spec_with_an_earlier_cutoff_blocks_no_day_of_the_others(deliver, store):
    early = tiny_spec(**COMMON, name="early", cutoff=date(2024, 6, 3))
    deliver(changed(BARS, on(BARS, pd.Timestamp("2024-06-12")), ["volume"], 100), DAY, specs=[early])
    assert exported(store, "findings").query("check == 'wrong_unit'")["action"].tolist() == ["note"]


def test_a_smaller_membership_table_can_be_accepted(deliver, store):
    deliver(BARS, DAY, members=MEMBERS.head(3), accept_change="A narrower index")
    assert set(grades(store, DAY)) <= set(STOCKS[:3])
    assert health(store).amendments[-1].reason == "A narrower index"


def test_a_seam_heals_once_a_delivery_spans_it(deliver, store):
    halved = changed(BARS, BARS["ticker"] == STOCKS[0], PRICES, 0.5)
    deliver(halved[(halved["ticker"] != STOCKS[0]) | (halved["date"] >= DAY)], AFTER)
    assert "no_overlap" in set(exported(store, "findings")["check"])
    deliver(halved[halved["date"] >= DAY - pd.Timedelta(days=1)], AFTER, "08:00")
    assert exported(store, "findings").empty
    closes = exported(store, "bars").query("ticker == @STOCKS[0]")["close"]
    np.testing.assert_allclose(closes, BARS.query("ticker == @STOCKS[0] and date <= @AFTER")["close"])


def test_a_corrected_file_of_one_day_is_a_revision(deliver, store):
    deliver(changed(BARS, on(BARS, DAY, STOCKS[:1]), PRICES, 0.88), DAY, "17:30")
    deliver(BARS[on(BARS, DAY)], DAY)
    stored = exported(store, "bars")
    assert (
        stored.loc[on(stored, DAY), "close"].tolist()
        == BARS[on(BARS, DAY)].sort_values("ticker")["close"].tolist()
    )
    assert "revision" in set(exported(store, "findings")["check"])


def test_a_delivery_with_a_stray_row_can_be_withdrawn(deliver, store):
    stray = BARS[on(BARS, DAY, STOCKS[:1])].assign(date=pd.Timestamp("2023-04-18"))
    deliver(pd.concat([BARS, stray]), DAY)
    record, before = open_record(store), issued(store)
    entry = int(record.deliveries()["entry"].iloc[-1])
    for number, reason, why in [(1, "typo", "no delivery"), (entry, " ", "needs a reason")]:
        with pytest.raises(InputError, match=why):
            record.withdraw(number, reason)
    record.withdraw(entry, "A row had the wrong year")
    assert (
        record.bars()["date"].max() < DAY
        and len(record.books())
        and record.deliveries()["withdrawn"].iloc[-1]
    )
    pd.testing.assert_frame_equal(issued(store), before)
    deliver(BARS, NEXT)
    assert len(record.bars()) == (BARS["date"] <= NEXT).sum() and record.findings().empty
    assert [each.reason for each in health(store).amendments] == ["A row had the wrong year"]
    assert not audit(load_settings(store=str(store))).faults


def test_a_store_whose_only_delivery_is_withdrawn_goes_on(deliver, store, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat("2024-07-18T08:00-04:00"))
    record, before = open_record(store), issued(store)
    record.withdraw(ledger_at(store).last(Delivery).number, "The wrong market")
    assert record.bars().empty
    deliver(BARS, DAY)
    pd.testing.assert_frame_equal(issued(store).query("date < @DAY").reset_index(drop=True), before)
    assert set(grades(store, DAY).values()) == {"live"}


@pytest.mark.parametrize("with_members", [True, False])
def test_tickers_that_no_spec_can_hold_cost_no_memory(store, tmp_path, with_members):
    junk = BARS[on(BARS, DAY, ["SPY"])].drop(columns="ticker")
    junk = junk.merge(pd.DataFrame({"ticker": [f"J{number}" for number in range(30_000)]}), how="cross")
    source = write_source(tmp_path / "source", pd.concat([BARS, junk]))
    if with_members:
        MEMBERS.to_csv(tmp_path / "source" / "membership.csv", index=False)
    run(store, [NAMES], source, DAY.date())
    tracemalloc.start()
    run(store, until=AFTER.date())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # one grid of all tickers and days would take 74 MB
    assert len(grades(store, AFTER)) == 8


def test_an_unreadable_file_of_bars_is_a_recorded_failure(deliver, store, tmp_path):
    deliver(BARS, DAY)
    (tmp_path / "source" / "bars.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(ForwardcheckError):
        run(store)
    assert "bars.parquet" in ledger_at(store).last(Failed).details.message


def settle(tmp_path, monkeypatch, *rows):
    (tmp_path / "settled.csv").write_text("\n".join(["date,ticker,kind,value,reason", *rows]))
    monkeypatch.setenv("FORWARDCHECK_SETTLEMENTS", str(tmp_path / "settled.csv"))


def test_a_closure_on_a_day_of_normal_trading_is_refused(deliver, store, tmp_path, monkeypatch):
    settle(tmp_path, monkeypatch, "2024-07-02,,closure,,Bad for us", "2024-07-18,,closure,,A storm")
    with pytest.raises(ForwardcheckError, match="most names traded on 2024-07-02\\."):
        deliver(BARS[~on(BARS, DAY)], NEXT)
    assert exported(store, "books")["date"].min() == pd.Timestamp("2024-07-03")
    assert health(store).settlements == {"tiny": 1, "index": 1}


def test_a_settlement_that_changes_nothing_says_so(deliver, store, tmp_path, monkeypatch):
    idle = ["2024-07-04,,closure,,", f"2024-07-09,{STOCKS[0]},real,,", "2024-07-10,TYPO,split,2,"]
    settle(tmp_path, monkeypatch, *(row + "why" for row in idle), "2024-07-18,^NDX,real,,It was thin")
    deliver(changed(BARS, on(BARS, DAY, ["^NDX"]), ["volume"], 0.15), DAY)
    assert [line[:10] for line in health(store).idle_settlements] == [row[:10] for row in idle]
    assert grades(store, DAY, "index") == {"^NDX": "live"}


def test_a_name_whose_bars_have_stopped_takes_no_place_in_a_new_year(deliver, store):
    name = next(iter(grades(store, DAY - pd.Timedelta(days=1))))
    deliver(BARS[(BARS["ticker"] != name) | (BARS["date"] < "2024-12-16")], pd.Timestamp("2025-01-02"))
    assert len(grades(store, pd.Timestamp("2025-01-02"))) == 8


NAME_FAULTS = [
    lambda bars, day, names: bars[~on(bars, day, names)],
    lambda bars, day, names: changed(bars, on(bars, day, names), ["close"], np.nan),
    lambda bars, day, names: changed(bars, on(bars, day, names), PRICES, 0.88),
    lambda bars, day, names: changed(bars, on(bars, day, ["^NDX"]), ["volume"], 0.15),
    lambda bars, day, names: changed(bars, on(bars, day, names), ["volume"], 0),
    lambda bars, day, names: swapped(bars, on(bars, day, names)),
    lambda bars, day, names: bars[~bars["ticker"].isin(names) | (bars["date"] >= day)],
    lambda bars, day, names: bars[on(bars, day)],
    lambda bars, day, names: bars[bars["date"] < day],
    *(lambda bars, day, names, fault=fault: fault(bars, day) for fault in DAY_FAULTS.values()),
]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_faults_good_bars_heal_all_but_the_issued_forecasts(deliver, store, tmp_path, seed):
    random, days = (
        np.random.default_rng(seed),
        CALENDAR.sessions([pd.Timestamp("2024-07-29")], pd.Timestamp("2024-08-06")),
    )
    for at, day in enumerate(days[:-1]):
        bars, before = BARS[BARS["date"] <= day], issued(store)
        for fault in random.choice(NAME_FAULTS, 2):
            names = list(random.choice([*STOCKS, "SPY", "^NDX"], 3))
            bars = fault(bars, days[random.integers(max(at - 2, 0), at + 1)], names)
        with suppress(ForwardcheckError):
            deliver(bars, day)
        assert len(before.merge(issued(store))) == len(before)
    with suppress(ForwardcheckError):  # a fault that has healed meanwhile is no failure, but a gap may be new
        deliver(BARS, days[-1])
    assert not deliver(BARS, days[-1], "08:00")
    deliver(BARS, days[-1], "08:00", specs=[NAMES, INDEX], into=(clean := tmp_path / "clean"))

    def healed(where):
        forecasts = exported(where, "forecasts").astype({"ticker": str, "forecaster": str})
        keys, books = ["spec", "forecaster", "date", "ticker"], exported(where, "books")
        return [
            exported(where, "bars"),
            exported(where, "findings").query("check != 'revision'").reset_index(drop=True),
            forecasts.sort_values(keys, ignore_index=True)[[*keys, "realised", "pending"]],
            books[books["book"] == "benchmark"].drop(columns="grade").reset_index(drop=True),
        ]

    for ours, theirs in zip(healed(store), healed(clean), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-5)
    assert not audit(load_settings(store=str(store))).faults


def test_a_small_rehearsal_loses_no_live_forecast(tmp_path):
    kinds = ["late", "index_null", "cents", "swapped", "one_missing", "members_cut", "no_overlap", "too_low"]
    days = CALENDAR.sessions([pd.Timestamp("2024-12-20")], pd.Timestamp("2025-01-10"))
    faults = dict(zip(days[2:].strftime("%Y-%m-%d"), [*kinds, "wrong_year", "junk"], strict=False))
    assert faults["2025-01-02"] == "members_cut"
    files = [tmp_path / f"{spec.name}.toml" for spec in (NAMES, INDEX)]
    for path, spec in zip(files, (NAMES, INDEX), strict=True):
        path.write_text(to_toml(spec))
    # A real index's volume is far steadier than the simulated one's.
    bars = BARS.assign(volume=BARS["volume"].mask(BARS["ticker"] == "^NDX", BARS["volume"] ** 0.3 * 1e6))
    rehearsal = Rehearsal(bars, Listing(MEMBERS), faults, tmp_path, list(map(str, files)))
    rehearsal.play(days)
    shares = rehearsal.shares(days)
    assert rehearsal.on_unfinished == 0
    assert (shares["live"] == shares["right_in_time"]).all() and (shares["live"] > 0.8 * shares["due"]).all()


def test_no_forecast_comes_from_dhakas_shifted_columns(real_data, store, tmp_path):
    bars = pd.read_parquet(real_data / "dse" / "adjusted_2023_2026.parquet").astype(
        {"date": "datetime64[us]"}
    )
    spec = tiny_spec(
        calendar="observed",
        benchmark=None,
        universe={},
        start=date(2026, 1, 1),
        cutoff=date(2026, 5, 1),
        forecasters={"constant": {"kind": "base_rate"}},
    )
    with pytest.raises(ForwardcheckError, match="columns may be swapped"):
        run(store, [spec], write_source(tmp_path / "source", bars[bars["date"] > "2025-10-01"]))
    shifted = (bars["high"] < bars["low"]).groupby(bars["date"]).mean() > 0.5
    days = set(issued(store)["date"])
    assert shifted.sum() > 20 and not days & set(shifted.index[shifted])
    assert {pd.Timestamp("2026-05-24"), pd.Timestamp("2026-06-11"), pd.Timestamp("2026-07-28")} <= days
