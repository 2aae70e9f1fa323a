"""One new day on a store of 2,500 entries: python -m benchmarks.long_ledger FINISHED_STORE NEW_STORE

Rewrites a finished store as daily runs would have left it, all but its last day, and times that day.
NEW_STORE may be on S3.
"""

import os
import sys
import tempfile

import pandas as pd

from benchmarks.measure import HEADER, timed
from forwardcheck.cache import Cache
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.record.entries import Delivery, Issued, Registered, Reported
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_parts, read_table, to_parquet

ENTRIES = 2500


def rewrite(old: Ledger, new: Ledger) -> pd.DatetimeIndex:
    """Returns the two days that are left to run."""

    def objects(entry: Entry) -> dict[str, bytes]:
        return {name: old.get(entry, name) for name in entry.objects}

    def copy(entry: Entry, details: dict[str, object], parts: dict[str, bytes]) -> None:
        new.commit(
            entry.kind, entry.details | details, spec=entry.spec, folder=entry.kind + "/x", objects=parts
        )

    stored, market, report = read_parts(old, "bars.parquet"), old.find(Delivery)[0], old.find(Reported)[0]
    assert stored is not None
    bars = stored.drop(columns="entry")
    days = pd.DatetimeIndex(bars["date"].unique()).sort_values()
    daily: dict[pd.Timestamp, list[tuple[Entry, pd.DataFrame]]] = {}
    for entry in old.find(Issued):
        for day, rows in read_table(old, entry, "forecasts.parquet").groupby("date"):
            daily.setdefault(day, []).append((entry, rows))
    # Days before the cutoff make up the number, with an entry of bars each.
    singly = days[-(ENTRIES - sum(len(each) + 1 for each in daily.values())) - 10 : -2]

    copy(old.entries[0], {}, objects(old.entries[0]))
    history = {"bars.parquet": to_parquet(bars[bars["date"] < singly[0]])}
    copy(market, {}, objects(market) | history)
    copy(old.find(Registered)[0], {}, objects(old.find(Registered)[0]))
    for day, rows in bars[bars["date"].isin(singly)].groupby("date"):
        name = f"{day:%Y-%m-%d}"
        since = {"end": name, "findings_since": f"{days[-2]:%Y-%m-%d}"}
        copy(market, since, {"bars.parquet": to_parquet(rows)})
        for entry, forecasts in daily.get(day, []):
            fitted = objects(entry) if entry.details["first"] == name else {}
            details = {"first": name, "last": name, "code": fingerprint()}
            copy(entry, details, fitted | {"forecasts.parquet": to_parquet(forecasts)})
        if day in daily:
            copy(
                report,
                {"through": name},
                {"summary.json": old.get(report, "summary.json"), "index.html": b""},
            )
    return days[-2:]


if __name__ == "__main__":
    finished, location = sys.argv[1:]
    ledger = Ledger.read(open_store(location), Cache())
    first, second = rewrite(Ledger.read(open_store(finished), Cache()), ledger)
    label = f"{len(ledger.entries):,} entries, {'S3' if location.startswith('s3:') else 'local'}"
    print(HEADER)
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"FORWARDCHECK_STORE": location, "FORWARDCHECK_CACHE": cache}
        timed(label, "`run`, one new day, empty cache", "run", "--until", first.date())
        timed(label, "`run`, one new day", "run", "--until", second.date())
        timed(label, "`status`", "status", fails=True)
