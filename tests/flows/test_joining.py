"""Anyone's forecasts: a spec that joins another, submissions, and series."""

import os
import re
import shlex
import threading
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from forwardcheck import open_record
from forwardcheck.audit.verification import audit
from forwardcheck.cli import app
from forwardcheck.errors import ForwardcheckError, InputError, SpecError
from forwardcheck.flows.daily import daily
from forwardcheck.pipeline.failures import Failure, record_failures
from forwardcheck.record.entries import Failed, Submitted
from forwardcheck.record.freezing import registrations, retire
from forwardcheck.record.markets import read_market
from forwardcheck.results.assessing import assess
from forwardcheck.results.status import needs_report
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import load_spec
from forwardcheck.specs.schema import StudySpec
from forwardcheck.store.ledger import entry_key
from tests.support import exported, issued, ledger_at, run, simulated_bars, tiny_spec, write_source

pytestmark = pytest.mark.usefixtures("unorchestrated")
BARS = simulated_bars(10, start="2023-05-01", end="2024-08-30").query("ticker > 'SIM0004'")
FORECASTERS = {"model": {"kind": "logistic"}, "constant": {"kind": "base_rate", "baseline": True}}
HOST = tiny_spec(start=date(2024, 1, 2), forecasters=FORECASTERS, label={"kind": "next_day_state"})
DESK = """
name = "desk"
joins = "tiny"
forecasters.desk = { kind = "submitted" }
claims.model = { text = "Ours is better", measure = "brier", subject = "desk", against = "model" }
"""


def register(store, text, tmp_path):
    (tmp_path / "guest.toml").write_text(text)
    daily([str(tmp_path / "guest.toml")], None, str(store), may_register=True)


@pytest.fixture
def host(store, tmp_path, set_clock, no_reports):
    set_clock("2024-07-24T07:00-04:00")
    run(store, [HOST], write_source(tmp_path / "source", BARS))
    return store


@pytest.fixture
def desk(host, tmp_path, set_clock):
    """Registered on the morning of July 24 with a cutoff on the 18th. It is now that day's evening."""
    register(host, DESK.replace("forecasters.", "cutoff = 2024-07-18\nforecasters."), tmp_path)
    set_clock("2024-07-24T18:00-04:00")
    return open_record(host)


def forecasts(day, chance=0.1, tickers=None):
    names = tickers or [f"SIM{number:04}" for number in range(5, 11)]
    return pd.DataFrame({"date": day, "ticker": names, "p_crash": chance})


def dated(rows, day):
    return rows[rows["date"] == day]


def own_rows(record, day):
    rows = dated(record.forecasts("desk"), day).query("forecaster == 'desk'")
    assert len(rows) == 6
    return rows.astype({"ticker": str}).set_index("ticker")


def test_a_joining_spec_meets_the_stored_rows_and_events(host, tmp_path, set_clock):
    text = DESK.replace('{ kind = "submitted" }', '{ kind = "tree", params = { max_depth = 2 } }')
    register(host, text, tmp_path)
    assert registrations(ledger_at(host))["desk"].spec.cutoff == date(2024, 7, 23)
    set_clock("2024-08-06T07:00-04:00")
    register(host, text, tmp_path)  # the same file still names the same spec

    rows = exported(host, "forecasts").query("date > '2024-07-23'").astype({"ticker": str})
    theirs, met, ours = (
        rows.query("spec == @spec and forecaster == @name").set_index(["date", "ticker"]).sort_index()
        for spec, name in [("tiny", "model"), ("desk", "model"), ("desk", "desk")]
    )
    events = ["threshold_high_vol", "threshold_crash", "outcome"]
    pd.testing.assert_frame_equal(met[["score", *events]], theirs[["score", *events]])
    pd.testing.assert_frame_equal(ours[events], theirs[events])
    assert set(ours["fit_date"].dt.strftime("%m-%d")) == {"07-23", "08-01"}
    assert not audit(load_settings(store=str(host)), date(2024, 7, 25)).faults
    with pytest.raises(SpecError, match="Retire desk first"):
        retire(ledger_at(host), "tiny", "")


def test_the_hosts_live_rows_are_hindsight_for_a_later_guest(host, tmp_path, set_clock):
    set_clock("2024-07-25T12:00-04:00")
    register(host, DESK.replace("forecasters.", "cutoff = 2024-07-18\nforecasters."), tmp_path)
    rows = dated(exported(host, "forecasts"), "2024-07-23").query("forecaster == 'model'")
    assert rows.groupby("spec")["grade"].first().astype(str).to_dict() == {"tiny": "live", "desk": "backfill"}


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('"tiny"', '"nothing"', "no spec nothing to join"),
        ('against = "model"', 'against = "forest"', "forest is not one of"),
        ("forecasters.", "cutoff = 2024-06-03\nforecasters.", "only after 2024-07-01"),
        ("forecasters.", "cutoff = 2042-07-01\nforecasters.", "in the future"),
        ("forecasters.", "universe.top = 3\nforecasters.", "takes its universe"),
        ("forecasters.", "forecasters.model.kind = 'tree'\nforecasters.", "another name"),
        ('measure = "brier"', 'skewness = nan, measure = "brier"', "claims.model.skewness is nan"),
        ('name = "desk"', 'name = "risk-class"', "the name of a shipped spec"),
    ],
)
def test_what_can_never_work_is_not_registered(host, tmp_path, old, new, why):
    head = ledger_at(host).head
    with pytest.raises(SpecError, match=why):
        register(host, DESK.replace(old, new), tmp_path)
    assert ledger_at(host).head == head


def test_a_book_rule_that_cannot_be_loaded_is_not_registered(host, tmp_path):
    with pytest.raises(ForwardcheckError, match="nomodule:typo"):
        register(host, DESK + 'books.own.rule = "nomodule:typo"', tmp_path)
    assert list(registrations(ledger_at(host))) == ["tiny"]


def test_a_spec_that_study_rejects_is_not_registered(host):
    with pytest.raises(ForwardcheckError, match="permute names nobody"):
        run(
            host,
            [
                HOST.model_copy(
                    update={"name": "other", "study": HOST.study.model_copy(update={"permute": ("nobody",)})}
                )
            ],
        )
    assert list(registrations(ledger_at(host))) == ["tiny"]


def test_a_row_is_replaced_until_its_deadline_and_then_is_the_fallbacks_for_good(desk, store, set_clock):
    receipt = desk.submit("desk", "desk", forecasts("2024-07-24", 0.2, ["SIM0005", "sim0006", "TYPO"]))
    assert (receipt.taken, receipt.unknown, len(receipt.missing), receipt.grade) == (2, ["TYPO"], 4, "live")
    assert f"{receipt.deadline:%m-%d %H:%M}" == "07-25 09:30"
    set_clock("2024-07-25T09:29-04:00")
    run(store)
    desk.submit("desk", "desk", forecasts("2024-07-24", 0.3, ["SIM0006"]))
    set_clock("2024-07-25T09:30-04:00")
    with pytest.raises(InputError, match="deadline, the next open, has passed"):
        desk.submit("desk", "desk", forecasts("2024-07-24", 0.4))
    rows = own_rows(desk, "2024-07-24")
    constant = exported(store, "forecasts", spec="tiny").query("forecaster == 'constant'")["p_crash"].iloc[-1]
    assert rows["p_crash"].sort_index().tolist() == pytest.approx([0.2, 0.3, *[constant] * 4])
    assert set(rows["grade"]) == {"live"} and rows["own"].sum() == 2


def test_days_before_registration_are_handed_in_once_as_backfill(desk):
    assert desk.submit("desk", "desk", forecasts("2024-07-19")).grade == "backfill"
    with pytest.raises(InputError, match="only once"):
        desk.submit("desk", "desk", forecasts("2024-07-19", 0.9))
    assert set(own_rows(desk, "2024-07-19")["grade"]) == {"backfill"}
    growing = pd.concat([forecasts("2024-07-19"), forecasts("2024-07-24")])
    assert desk.submit("desk", "desk", growing).taken == 6


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("2024-07-24,SIM0006,12", "p_crash is not between 0 and 1"),
        ("2024-07-24,SIM0006,", "p_crash is not a finite number"),
        ("2024-07-25,SIM0006,0.1", "that day has not been traded yet"),
        ("2024-07-20,SIM0006,0.1", "that is no trading day"),
        ("2024-07-18,SIM0006,0.1", "that day is not after the cutoff"),
        ("2024-07-23,SIM0006,0.1", "its deadline, the next open, has passed"),
        ("2024-07-24,SIM0005,0.2", "an earlier row has another forecast"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_written(desk, store, tmp_path, row, why):
    (tmp_path / "rows.csv").write_text(f"date,ticker,p_crash\n2024-07-24,SIM0005,0.1\n{row}\n")
    before = set(store.rglob("*"))
    with pytest.raises(InputError, match=rf"row 3 \(SIM000.*: {why}"):
        desk.submit("desk", "desk", tmp_path / "rows.csv")
    assert set(store.rglob("*")) == before


def test_probabilities_that_contradict_each_other_are_refused(desk):
    with pytest.raises(InputError, match="add up to more than 1"):
        desk.submit("desk", "desk", forecasts("2024-07-24", 0.9).assign(p_normal=0.9))


def test_sending_only_the_easy_rows_gains_nothing(desk, store, set_clock):
    known = exported(store, "forecasts", spec="tiny").query(
        "forecaster == 'constant' and date > '2024-07-18'"
    )
    easy = known[known["outcome"] == "normal"]
    desk.submit("desk", "desk", easy[["date", "ticker", "p_normal", "p_high_vol", "p_crash"]])
    ledger = ledger_at(store)
    metrics = assess(ledger, registrations(ledger)["desk"], read_market(ledger)).metrics.query(
        "scope == 'all'"
    )
    value = metrics.set_index(["metric", "subject"])["value"]
    assert value["brier", "desk"] == pytest.approx(value["brier", "constant"], rel=1e-5)
    assert 0 < value["coverage", "desk"] == len(easy) / len(known) < 1


def test_the_daily_flow_reads_the_folder_and_a_refused_file_fails_one_run(desk, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path("submissions", "desk", "desk")
    folder.mkdir(parents=True)
    forecasts("2024-07-24").to_csv(folder / "good.csv", sep=";", index=False)
    forecasts("2024-07-24", 7).to_csv(folder / "bad.csv", index=False)
    with pytest.raises(ForwardcheckError, match=r"bad\.csv"):
        run(store)
    assert not run(store)
    assert own_rows(desk, "2024-07-24")["own"].all()
    forecasts("2024-07-24", 0.5).to_csv(folder / "good.csv", index=False)
    run(store)
    assert set(own_rows(desk, "2024-07-24")["p_crash"]) == {0.5}
    assert [len(ledger_at(store).find(kind)) for kind in (Submitted, Failed)] == [2, 1]


def test_a_growing_file_that_misses_one_deadline_loses_no_later_day(
    desk, store, tmp_path, monkeypatch, set_clock
):
    monkeypatch.chdir(tmp_path)
    Path("submissions", "desk").mkdir(parents=True)

    def grown_to(day):
        set_clock(f"2024-07-{day}T19:00-04:00")
        pd.concat(forecasts(f"2024-07-{each}") for each in range(24, day + 1)).to_csv(
            "submissions/desk/desk.csv"
        )
        run(store)

    with pytest.raises(ForwardcheckError, match="rows of 2024-07-24 came after their deadline"):
        grown_to(25)
    grown_to(26)
    assert [own_rows(desk, f"2024-07-{day}")["own"].sum() for day in (24, 25, 26)] == [0, 6, 6]


def test_no_file_in_the_folder_costs_the_day(desk, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("submissions", "desk").mkdir(parents=True)
    Path("submissions", "desk", "desk.csv").write_text("date,ticker,p_crash")
    monkeypatch.setattr("forwardcheck.pipeline.submitted_files.read_table", lambda *_: "\udce9".encode())
    with pytest.raises(ForwardcheckError, match=r"desk\.csv: UnicodeEncodeError"):
        run(store)
    assert not own_rows(desk, "2024-07-24")["own"].any()


def test_a_submission_cannot_be_cut_off_without_trace(desk, store):
    record_failures(
        ledger_at(store), [Failure(None, "A store has an index page from its first report or failure")]
    )
    entry = desk.submit("desk", "desk", forecasts("2024-07-24")).entry
    for number in range(entry, len(ledger_at(store).entries) + 1):
        (store / entry_key(number)).unlink()
    assert "missing" in audit(load_settings(store=str(store))).faults[0]


def test_a_misplaced_file_is_told_of_and_an_older_one_overrides_nothing(desk, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for place in ("desk/desk.csv", "dsek/desk.csv"):
        (path := Path("submissions", place)).parent.mkdir(parents=True)
        forecasts("2024-07-24", 0.1).to_csv(path)
        os.utime(path, (0, 0))
    desk.submit("desk", "desk", forecasts("2024-07-24", 0.25, ["SIM0005"]))
    with pytest.raises(ForwardcheckError, match=r"dsek"):
        run(store)
    assert own_rows(desk, "2024-07-24")["p_crash"].sort_index().tolist() == pytest.approx([0.25, *[0.1] * 5])
    assert not run(store)


def test_a_spec_that_is_only_submitted_to_is_held_by_behaviour_too(desk, store, monkeypatch):
    desk.submit("desk", "desk", forecasts("2024-07-19"))
    monkeypatch.setattr("forwardcheck.flows.daily.needs_report", needs_report)
    monkeypatch.setattr("forwardcheck.tasks.daily.publish_report", lambda *_: None)
    run(store)
    monkeypatch.setattr("forwardcheck.engine.fingerprint._installed", lambda: {"forwardcheck": "newer"})
    monkeypatch.setattr("forwardcheck.engine.submitted._around", lambda event, fallback: fallback)
    for _ in range(2):
        with pytest.raises(ForwardcheckError, match=r"^desk is stopped"):
            run(store)
    run(store, accept_change="Other shares")


def test_racing_with_the_daily_run_loses_nothing(desk, store):
    names = forecasts("2024-07-24")["ticker"]
    senders = [
        threading.Thread(target=desk.submit, args=("desk", "desk", forecasts("2024-07-24", 0.2, [name])))
        for name in names
    ]
    for sender in senders:
        sender.start()
    run(store)
    for sender in senders:
        sender.join()
    assert own_rows(desk, "2024-07-24")["own"].tolist() == [True] * len(names)
    assert not audit(load_settings(store=str(store))).faults


def test_a_series_is_read_as_known_on_each_day_and_its_gaps_cost_only_its_readers(
    store, tmp_path, monkeypatch, set_clock, no_reports, caplog
):
    monkeypatch.setenv("FORWARDCHECK_MODULES", '["fear"]')
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "fear.py").write_text("def level(panel):\n    return panel.series['VIX']\n")
    source, days = write_source(tmp_path / "source", BARS), BARS["date"].unique()
    vix = pd.Series(
        np.random.default_rng(0).uniform(0.1, 0.4, len(days)), pd.Index(days, name="date"), name="value"
    )
    (tmp_path / "source" / "series").mkdir()
    vix.drop(pd.Timestamp("2024-07-10")).to_csv(tmp_path / "source" / "series" / "VIX.csv")
    readers = {"fear": {"kind": "trailing", "features": ["fear:level"]}, "constant": FORECASTERS["constant"]}
    set_clock("2024-07-24T07:00-04:00")
    run(store, [tiny_spec(start=date(2024, 1, 2), forecasters=readers)], source)
    assert set(dated(issued(store), "2024-07-10")["forecaster"]) == {"constant"}
    assert "fear lacks 6 rows in all, for want of fear:level" in caplog.text

    (vix * 2).to_csv(tmp_path / "source" / "series" / "VIX.csv")
    set_clock("2024-07-25T07:00-04:00")
    run(store)
    known = read_market(ledger_at(store)).panel("SPY").series["VIX"]["SIM0005"]
    assert (known / vix)[["2024-07-09", "2024-07-10", "2024-07-23", "2024-07-24"]].tolist() == pytest.approx(
        [1, 2, 1, 2]
    )
    assert set(dated(issued(store), "2024-07-10")["forecaster"]) == {"constant", "fear"}
    assert not audit(load_settings(store=str(store)), date(2024, 7, 10)).faults


def test_the_manual_takes_a_csv_from_registration_to_live_standings(store, tmp_path, set_clock, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "your-model.md").read_text("utf-8")
    walk = manual.partition("## What counts")[0]
    new, registering, submitting, *reading = re.findall(r"^forwardcheck (.*?) *(?:#.*)?$", walk, re.M)
    [sample] = re.findall(r"```csv\n(.*?)```", walk, re.S)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORWARDCHECK_STORE", str(store))

    def typed(line):
        done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    # The shipped spec at a size that a test can fit.
    shipped = load_spec("crash-overlay")
    forest = shipped.forecasters["forest"].model_copy(update={"params": {"trees": 10, "depth": 3}})
    small = {
        "start": date(2024, 1, 2),
        "forecasters": shipped.forecasters | {"forest": forest},
        "books": {},
        "claims": {},
        "study": StudySpec(folds=2),
    }
    monkeypatch.setattr("forwardcheck.pipeline.plan.require_freezable", lambda spec: None)
    bars = BARS.replace({"ticker": {"SIM0005": "AAPL", "SIM0006": "BRK-B", "SIM0007": "KO"}})
    set_clock("2024-07-22T12:00-04:00")
    with pytest.MonkeyPatch.context() as quickly:
        quickly.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)
        run(store, [shipped.model_copy(update=small)], write_source(tmp_path / "source", bars))
        typed(new)
        assert Path("desk.toml").read_text() in walk
        daily(["desk.toml"], may_register="--register" in registering)
        for day in ("2024-07-22", "2024-07-23", "2024-07-24"):
            set_clock(f"{day}T19:00-04:00")
            Path("desk.csv").write_text(sample.replace("2025-03-03", day))
            assert "Rows taken: 3," in typed(submitting)
            daily()
    set_clock("2024-07-26T07:00-04:00")
    daily()
    assert "desk" in typed(reading[0])
    live = open_record().verdicts("desk").query("scope == 'live'").squeeze()
    assert (live["claim"], live["days"], live["so_far"]) == ("forest", 3, "unclear")
    assert str(live["estimate"])[:8] in typed(reading[1])


def test_a_forecast_under_a_renamed_companys_old_symbol_counts(desk, host, tmp_path, set_clock, monkeypatch):
    symbols, bars = {"SIM0005": "FIVE", "SIM0006": "SIX"}, BARS.copy()
    bars.loc[bars["date"] >= "2024-07-24", "ticker"] = bars["ticker"].replace(symbols)
    write_source(tmp_path / "source", bars)
    lines = [f"2024-07-24,{old},rename,{new},a new name\n" for old, new in symbols.items()]
    (tmp_path / "renames.csv").write_text("date,ticker,kind,value,reason\n" + "".join(lines))
    monkeypatch.setenv("FORWARDCHECK_SETTLEMENTS", str(tmp_path / "renames.csv"))
    set_clock("2024-07-25T07:00-04:00")
    run(host)
    desk.submit("desk", "desk", forecasts("2024-07-24", [0.1, 0.2, 0.3], ["SIM0005", "SIX", "SIM0006"]))
    rows = own_rows(desk, "2024-07-24")
    assert rows.loc[rows["own"].astype(bool), "p_crash"].to_dict() == pytest.approx({"FIVE": 0.1, "SIX": 0.2})
