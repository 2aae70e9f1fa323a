"""A store of format 1 must stay usable. The archive was made by: python -m tests.record.test_old_store"""

import tarfile
import tempfile
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from forwardcheck.audit.damage import inspect
from forwardcheck.audit.verification import audit
from forwardcheck.engine.forecasting import forecast
from forwardcheck.record.entries import Issued
from forwardcheck.record.forecasts import read_fit, stored_dataset
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.settings import load_settings
from forwardcheck.store import open_store
from tests.services import tiny_run
from tests.support import command, exported, issued, ledger_at, run

ARCHIVE = Path(__file__).with_name("store-format-1.tar.xz")


def test_an_old_store_opens_exports_holds_and_goes_on(tmp_path, prefect_server):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    store = tmp_path / "store"
    entries, faults = inspect(open_store(str(store)))
    assert {entry.format for entry in entries} == {1} and not faults
    for table in ("bars", "forecasts", "metrics"):
        assert len(exported(store, table))
    before, ledger = issued(store), ledger_at(store)
    spec = registrations(ledger)["tiny"].spec
    stored = read_fit(ledger, spec, ledger.last(Issued))
    dataset, day = stored_dataset(ledger, spec, read_market(ledger), ()), before["date"].max()
    scores = forecast(dataset, stored, day, day)["score"]
    assert sorted(scores) == pytest.approx(sorted(before.loc[before["date"] == day, "score"]), abs=1e-4)

    # Later code may score differently. That is for replays to catch, and is no change of format.
    assert run(store, until=date(2024, 7, 16), accept_change="The code has moved on")
    after = issued(store).set_index("date")
    assert set(after.loc["2024-07-16", "fit_date"]) == set(before["fit_date"])
    pd.testing.assert_frame_equal(
        issued(store).query("date <= '2024-07-15'").reset_index(drop=True)[before.columns], before
    )
    assert ledger_at(store).entries[: len(entries)] == entries
    assert not audit(load_settings(store=str(store))).faults


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        command(
            *tiny_run(Path(folder), Path(folder, "store"), "2024-07-15", "simulated:5")
        ).check_returncode()
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            archive.add(Path(folder, "store"), "store", filter=without_owner)
