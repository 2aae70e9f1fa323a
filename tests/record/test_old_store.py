"""A store of every format must stay usable. An archive is never rewritten.

That of a new format is made by: python -m tests.record.test_old_store
"""

import tarfile
import tempfile
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from forwardcheck import open_record
from forwardcheck.audit.damage import inspect
from forwardcheck.audit.verification import audit
from forwardcheck.engine.forecasting import forecast
from forwardcheck.expectations import load_suites
from forwardcheck.pipeline.dry_run import dry_run
from forwardcheck.pipeline.plan import plan_run
from forwardcheck.record.entries import Issued
from forwardcheck.record.forecasts import read_fit, stored_dataset
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.record.rules import frozen_suites, older_rules
from forwardcheck.settings import load_settings
from forwardcheck.specs.joining import joining_text
from forwardcheck.store import open_store
from forwardcheck.store.ledger import FORMAT
from tests.services import tiny_run
from tests.support import command, exported, issued, ledger_at, run, tiny_spec

ARCHIVES = {
    number: Path(__file__).with_name(f"store-format-{number}.tar.xz") for number in range(1, FORMAT + 1)
}


def unpacked(number, folder):
    with tarfile.open(ARCHIVES[number]) as archive:
        archive.extractall(folder, filter="data")
    return folder / "store"


@pytest.mark.parametrize("number", ARCHIVES)
def test_an_old_store_opens_exports_verifies_and_goes_on(number, tmp_path, prefect_server):
    store = unpacked(number, tmp_path)
    entries, faults = inspect(open_store(str(store)))
    assert {entry.format for entry in entries} == {number} and not faults
    audit(load_settings(store=str(store))).require_sound()
    assert open_record(store).status()["through"] == "2024-07-15"
    for table in ("bars", "forecasts", "metrics"):
        assert len(exported(store, table))
    before, ledger = issued(store).query("spec == 'tiny'").dropna(axis=1, how="all"), ledger_at(store)
    spec = registrations(ledger)["tiny"].spec
    stored = read_fit(ledger, spec, ledger.find(Issued)[0])
    dataset, day = stored_dataset(ledger, spec, read_market(ledger), ()), before["date"].max()
    scores = forecast(dataset, stored, day, day)["score"]
    assert sorted(scores) == pytest.approx(sorted(before.loc[before["date"] == day, "score"]), abs=1e-4)

    # Later code may score differently. That is for replays to catch, and is no change of format.
    assert run(store, until=date(2024, 7, 16), accept_change="The code has moved on")
    after = issued(store).query("spec == 'tiny'")[before.columns]
    assert set(after.loc[after["date"] == "2024-07-16", "fit_date"]) == set(before["fit_date"])
    pd.testing.assert_frame_equal(
        after.query("date <= '2024-07-15'").reset_index(drop=True), before.reset_index(drop=True)
    )
    assert ledger_at(store).entries[: len(entries)] == entries
    assert not audit(load_settings(store=str(store))).faults


def test_a_dry_run_shows_what_an_upgrade_moves_and_the_store_says_that_its_rules_are_older(
    tmp_path, prefect_server, monkeypatch
):
    store = unpacked(1, tmp_path)
    monkeypatch.setattr("forwardcheck.features.risk.YEAR", 100)
    plan = plan_run(load_settings(store=str(store)), until=date(2024, 7, 16))
    lines, [failure] = dry_run(plan)
    assert any(line.startswith("Would move: tiny: score moved") for line in lines)
    assert "--accept-change" in failure.message and "older rules" in lines[-1]
    assert "older rules" in command("status", "--store", store).stdout
    assert ledger_at(store).head == plan.ledger.head

    run(store, until=date(2024, 7, 16), accept_change="Upgrade")
    assert older_rules(ledger_at(store)) is None and frozen_suites(ledger_at(store)) == load_suites()


@pytest.mark.parametrize(("old", "new"), [("through 2024-07-15", "through 2025"), ("reports/", "elsewhere/")])
def test_an_edited_index_page_of_format_1_is_named(tmp_path, old, new):
    page = unpacked(1, tmp_path) / "index.html"
    page.write_text(page.read_text("utf-8").replace(old, new), "utf-8")
    assert inspect(open_store(str(page.parent)))[1] == ["index.html was edited. The next run writes it anew."]


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def small_record(folder):
    store, desk = folder / "store", folder / "desk.toml"
    command(*tiny_run(folder, store, "2024-07-12", "simulated:5")).check_returncode()
    desk.write_text(joining_text("desk", tiny_spec()).replace("\n\n", "\ncutoff = 2024-07-05\n\n", 1))
    command("run", "--spec", desk, "--register", "--store", store, "--until", "2024-07-15").check_returncode()
    record = open_record(store)
    record.submit("desk", "desk", pd.DataFrame({"date": ["2024-07-08"], "ticker": "SIM0005", "p_wild": 0.25}))
    record.withdraw(int(record.deliveries()["entry"].iloc[-1]), "A trial")
    command("run", "--store", store, "--until", "2024-07-15").check_returncode()
    return store


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tarfile.open(ARCHIVES[FORMAT], "x:xz") as archive:
        archive.add(small_record(Path(folder)), "store", filter=without_owner)
