import io
import json
import re
import shutil
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pytest
from prefect.artifacts import Artifact

from forwardcheck import clock
from forwardcheck.audit.differences import differences
from forwardcheck.audit.verification import audit
from forwardcheck.cache import Cache
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.errors import ForwardcheckError, InputError, SpecError, StoreError
from forwardcheck.flows.verify import verify
from forwardcheck.pipeline.failures import Failure, record_failures
from forwardcheck.record.entries import Delivery, Issued
from forwardcheck.record.freezing import retire
from forwardcheck.report.index import point_to_latest
from forwardcheck.report.pages import render
from forwardcheck.settings import load_settings
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Ledger, entry_key
from forwardcheck.store.tables import to_parquet
from tests.support import (
    command,
    details_of,
    exported,
    issued,
    ledger_at,
    run,
    simulated_bars,
    tiny_spec,
    write_source,
)

DAY = date(2024, 8, 2)
CLAIM = {"text": "The model wins", "measure": "brier", "subject": "model", "against": "rule"}


@pytest.fixture(scope="module")
def original(prefect_server, tmp_path_factory):
    """Backfilled, then live on a day, then late for three across a refit. One bar was revised meanwhile."""
    folder, bars = tmp_path_factory.mktemp("audit"), simulated_bars(start="2021-11-01")
    bars = bars[(bars["ticker"] != "SIM0008") | (bars["date"] != "2024-03-01")]
    (folder / "settled.csv").write_text("date,ticker,kind,value,reason\n2023-03-01,SIM0007,real,,A merger\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FORWARDCHECK_SETTLEMENTS", str(folder / "settled.csv"))
        patch.setattr(clock, "now", lambda: datetime.fromisoformat("2024-07-30T18:00-04:00"))
        with pytest.MonkeyPatch.context() as quickly:
            quickly.setattr("forwardcheck.flows.daily.needs_report", lambda ledger: False)
            run(folder / "store", [tiny_spec(claims={"wins": CLAIM})], write_source(folder / "source", bars))
        bars.loc[bars["date"] == "2024-07-24", ["open", "high", "low", "close"]] *= 1.02
        patch.setattr(clock, "now", lambda: datetime.fromisoformat("2024-08-05T11:00-04:00"))
        run(folder / "store", source=write_source(folder / "source", bars))
    shutil.rmtree(folder / "source")
    return folder / "store"


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original, tmp_path / "store")


def audited(store, replay=None):
    return audit(load_settings(store=str(store)), replay)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def forged(store, name, change):
    """The store as its owner could rewrite it: with other tables under `name`, and every hash made to fit."""
    old, new = ledger_at(store), Ledger(open_store(f"{store}-forged"), Cache())
    for entry in (entry for entry in old.entries if entry.kind != "index"):
        objects = {each: old.get(entry, each) for each in entry.objects}
        if name in objects:
            objects[name] = to_parquet(change(pd.read_parquet(io.BytesIO(objects[name]))))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(clock, "now", lambda time=entry.time: time)
            new.commit(details_of(entry), spec=entry.spec, folder=entry.folder, objects=objects)
    point_to_latest(new)
    return new.store.location


def test_the_command_lists_the_record_and_touches_nothing(store, tmp_path, monkeypatch):
    record_failures(ledger_at(store), [Failure(None, "The vendor was down")])
    retire(ledger_at(store), "tiny", "It lost")
    (store / "forecasts" / "left-by-a-crash.parquet").write_bytes(b"half")
    monkeypatch.setenv("FORWARDCHECK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    before = contents(tmp_path)
    done = command("verify", "--store", store, "--replay", "2024-07-30")
    assert done.returncode == 0, done.stdout
    for words in [
        ledger_at(store).head,
        "Times are self-attested",
        "tiny: the latest metrics and verdicts",
        "tiny: the refit and forecasts of 2024-07-30",
        "tiny: 3 late, 2024-07-31 to 2024-08-02",
        "2023-03-01  SIM0007 real: A merger",
        "2024-07-30  tiny (",
        "tiny: It lost",
        "The vendor was down",
        "Faults: none",
    ]:
        assert words in done.stdout
    assert contents(tmp_path) == before
    assert "pandas" in done.stderr and not re.search(r"\| +(prefect|yfinance)\b", done.stderr)


def test_every_fault_is_named_at_once(store):
    ledger = ledger_at(store)
    one, two, three = (entry.key("forecasts.parquet") for entry in ledger.find(Issued))
    bars = ledger.last(Delivery).key("bars.parquet")
    (store / one).write_bytes((store / one).read_bytes() + b" ")
    shutil.copy(store / three, store / two)
    (store / bars).unlink()
    (store / entry_key(1)).write_text("{")
    (store / entry_key(3)).write_text((store / entry_key(3)).read_text().replace("07-30T", "07-01T"))
    done = command("verify", "--store", store)
    assert done.returncode == 1 and "failed its audit" in done.stderr
    assert set(done.stdout.partition("Faults:\n  ")[2].strip().split("\n  ")) == {
        f"{entry_key(3)} is not what {entry_key(4)} recorded: one of them was edited.",
        f"{entry_key(3)} is dated before the entry that it follows.",
        f"{one} was edited.",
        f"{two} was replaced by {three}.",
        f"{bars} is missing.",
        f"{entry_key(1)} is not a ledger entry. Restore it from a backup.",
    }


def test_a_change_to_any_file_is_named(store):
    for path, data in contents(store).items():
        key = path.relative_to(store).as_posix()
        path.write_bytes(data.replace(b'id="head">', b'id="head">0') if key == "index.html" else data + b" ")
        assert any(key in fault for fault in audited(store).faults), key
        path.unlink()
        assert any(key in fault for fault in audited(store).faults), key
        path.write_bytes(data)


def test_reordered_entries_are_named(store):
    first, second = (store / entry_key(number) for number in (4, 5))
    fourth = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(fourth)
    assert audited(store).faults == [
        f"{entry_key(4)} is out of order: it holds entry 5.",
        f"{entry_key(5)} is out of order: it holds entry 4.",
    ]


def test_a_cut_ledger_is_named_and_no_run_writes_over_the_evidence(store):
    last = len(ledger_at(store).entries)
    for number in (last - 1, last):
        (store / entry_key(number)).unlink()
    assert audited(store).faults == [f"{entry_key(last - 1)} to {entry_key(last)} are missing."]
    told = command("status", "--store", store)
    assert told.returncode == 1 and "the ledger was cut" in told.stderr
    with pytest.raises(StoreError, match=f"index.html names entry {last}"):
        run(store)


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        ("metrics.parquet", lambda rows: rows.assign(value=rows["value"] * 1.01), "value moved"),
        ("verdicts.parquet", lambda rows: rows.assign(verdict="supported"), "rows came or went"),
        ("verdicts.parquet", lambda rows: rows.assign(so_far="better"), "rows came or went"),
        ("verdicts.parquet", lambda rows: rows.assign(estimate=-rows["estimate"]), "estimate moved"),
    ],
)
def test_flattering_figures_fail_even_when_every_hash_fits(store, name, change, named):
    [fault] = audited(forged(store, name, change)).faults
    assert "the latest metrics and verdicts differ" in fault and named in fault


def test_leaving_out_the_metrics_does_not_excuse_the_verdicts(store):
    bare = forged(store, "metrics.parquet", lambda rows: rows[:0])
    assert audited(forged(bare, "verdicts.parquet", lambda rows: rows.assign(verdict="supported"))).faults


def test_only_a_replay_shows_a_forecast_that_the_bars_do_not_give(store):
    def nudged(rows):  # the last day has no outcome yet, so no metric moves
        return rows.assign(score=rows["score"].mask(rows["date"] == pd.Timestamp(DAY), 0.5))

    location = forged(store, "forecasts.parquet", nudged)
    assert not audited(location).faults
    [fault] = audited(location, DAY).faults
    assert f"forecasts of {DAY} differ when rebuilt: score moved" in fault


def test_nothing_to_check_is_no_pass(store, tmp_path):
    with pytest.raises(InputError, match="no forecast of 2024-07-13"):
        audited(store, date(2024, 7, 13))  # a Saturday
    with pytest.raises(StoreError, match="holds no record"):
        audited(tmp_path / "elsewhere")


def test_days_without_a_forecast_are_listed(store):
    for number in range(ledger_at(store).last(Delivery).number + 1, len(ledger_at(store).entries) + 1):
        (store / entry_key(number)).unlink()
    (store / "index.html").unlink()
    assert "tiny: 3 missing, 2024-07-31 to 2024-08-02" in render("audit.txt", audit=audited(store))


def test_the_flow_fails_on_a_fault_and_shows_it(store):
    (store / entry_key(2)).unlink()
    with pytest.raises(StoreError, match="failed its audit"):
        verify(str(store))
    assert f"{entry_key(2)} is missing" in Artifact.get("forwardcheck-audit").data


def test_the_manual_reads_a_store_with_pandas_alone(store, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "store.md").read_text("utf-8")
    [snippet] = re.findall(r"```python\n(.*?)```", manual, re.S)
    assert "import forwardcheck" not in snippet and "from forwardcheck" not in snippet
    monkeypatch.chdir(store.parent)
    store, found = store.rename("forwardcheck-store"), {}
    exec(snippet, found)
    for name, expected in {"bars": exported(store, "bars"), "forecasts": issued(store)}.items():
        keys = [key for key in ("spec", "forecaster", "date", "ticker") if key in expected]
        read = found[name][expected.columns].astype(expected.dtypes).sort_values(keys, ignore_index=True)
        pd.testing.assert_frame_equal(read, expected.reset_index(drop=True))
    assert len(found["metrics"]) == len(exported(store, "metrics"))
    for entry in ledger_at(store).entries:
        names = [*json.loads(entry.model_dump_json()), entry.kind, *entry.details]
        assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("stored", "again", "moved"), [(1e-6, -1e-6, True), (2e-4, 1e-4, True), (0.5, 0.50001, False)]
)
def test_a_figure_is_held_to_its_own_scale(stored, again, moved):
    old, new = (
        pd.DataFrame({"claim": "a", "scope": ["all"], "estimate": value}) for value in (stored, again)
    )
    assert bool(list(differences(old, new, ["claim", "scope"]))) == moved


def test_findings_that_the_bars_do_not_give_are_a_fault(store):
    faults = audited(
        forged(store, "findings.parquet", lambda rows: rows.assign(action="quarantine", check="ours"))
    ).faults
    assert "the findings and the last chaining differ when rebuilt" in faults[0]


@pytest.mark.parametrize(
    ("target", "value", "named"),
    [
        ("forwardcheck.expectations.history.NOISE", 0.5, "repeated"),
        ("forwardcheck.market.stored.PRICES", ["close"], "in chaining"),
    ],
)
def test_other_validation_or_chaining_stops_every_spec(store, monkeypatch, target, value, named):
    monkeypatch.setattr("forwardcheck.engine.fingerprint._installed", lambda: {"forwardcheck": "newer"})
    monkeypatch.setattr(target, value)
    with pytest.raises(ForwardcheckError, match=f"Every spec is stopped.*{named}"):
        run(store, source=write_source(store.parent / "source", simulated_bars(start="2021-11-01")))
    assert issued(store)["date"].max().date() == DAY


def test_what_other_libraries_made_is_no_damage_and_says_how_to_get_them(store, monkeypatch):
    forgery, then = forged(store, "forecasts.parquet", lambda rows: rows.assign(score=0.5)), fingerprint()
    monkeypatch.setattr("forwardcheck.engine.fingerprint._installed", lambda: then | {"numpy": "9.0"})
    audited(forgery).require_sound()
    with pytest.raises(StoreError, match=f"pip install numpy=={then['numpy']}$") as raised:
        audited(forgery, DAY).require_sound()
    assert "backup" not in str(raised.value)


@pytest.mark.parametrize(("old", "new"), [("2024-08-02", "2024-08-09"), ('href="reports', 'href="other')])
def test_an_edited_index_page_is_named_and_the_next_run_mends_it(store, old, new):
    page = (store / "index.html").read_text("utf-8")
    (store / "index.html").write_text(page.replace(old, new), "utf-8")
    assert audited(store).faults == ["index.html was edited. The next run writes it anew."]
    point_to_latest(ledger_at(store))
    assert not audited(store).faults


def test_a_spec_that_could_not_be_scored_is_no_damage(store, monkeypatch):
    def broken(assessment):
        raise SpecError("its book rule failed")

    monkeypatch.setattr("forwardcheck.evaluation.assessment.Assessment.books", property(broken))
    retire(ledger_at(store), "tiny", "It broke")
    run(
        store,
        [tiny_spec(name="other", cutoff=DAY)],
        write_source(store.parent / "source", simulated_bars(end=DAY)),
    )
    found = audited(store)
    assert not found.faults and "tiny: not scored. tiny: its book rule failed" in found.gaps
