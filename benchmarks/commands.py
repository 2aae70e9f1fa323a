"""Every command on each source given: python -m benchmarks.commands WORK SOURCE:LAST_DAY...

LAST_DAY must not be a month's first trading day, so that the new day needs no refit.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from benchmarks.measure import HEADER, megabytes, timed
from forwardcheck.cache import Cache
from forwardcheck.market.calendar import Calendar
from forwardcheck.specs.catalog import load_spec
from forwardcheck.specs.joining import joining_text
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest

IN_PYTHON = "import forwardcheck; forwardcheck.open_record().forecasts('risk-class')"


def benchmark(work: Path, source: str, last: str) -> None:
    label = Path(source).name
    folder = work / label.replace(":", "-")
    folder.mkdir(parents=True)
    os.environ |= {"FORWARDCHECK_STORE": str(folder / "store"), "FORWARDCHECK_CACHE": str(folder / "cache")}
    eve = Calendar("XNYS").sessions([pd.Timestamp("2024-01-02")], pd.Timestamp(last))[-2].date()

    timed(label, f"first `run`, to {eve}", "run", "--source", source, "--until", eve)
    before = megabytes(folder / "store")
    timed(label, "`run`, one new day", "run", "--until", last)
    print(
        f"| {label} | that day added {megabytes(folder / 'store') - before:.2f} MB to {before:.0f} MB | | |"
    )
    timed(label, "`run`, nothing new", "run", "--until", last)
    timed(label, "`run --dry-run`", "run", "--dry-run", "--until", last)
    timed(label, "`status`", "status", fails=True)  # these records are stale
    timed(label, "`spec list`", "spec", "list")
    timed(label, "`report`", "report")
    timed(label, "`export forecasts`", "export", "forecasts")
    timed(label, "`verify`", "verify")

    universe = read_latest(
        Ledger.read(open_store(str(folder / "store")), Cache()), "universes.parquet", "risk-class"
    )
    assert universe is not None
    members = universe.loc[universe["year"] == eve.year, "ticker"]
    names = members.head(100)
    pd.DataFrame({"ticker": names, "value": 1000}).to_csv(folder / "holdings.csv", index=False)
    timed(
        label,
        f"`portfolio`, {len(names)} names",
        "portfolio",
        folder / "holdings.csv",
        "--out",
        folder / "p.html",
    )
    for _ in range(2):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", IN_PYTHON], check=True)
        print(f"| {label} | one spec's forecasts in a new Python | {time.perf_counter() - began:.2f} | |")
    desk = joining_text("desk", load_spec("risk-class")).replace("\n\n", "\ncutoff = 2024-07-01\n\n", 1)
    (folder / "desk.toml").write_text(desk)
    timed(
        label,
        "`run --register`, a joining spec",
        "run",
        "--spec",
        folder / "desk.toml",
        "--register",
        "--until",
        last,
    )
    chances = pd.DataFrame({"date": last, "ticker": members, "p_high": 0.3})
    chances.to_csv(folder / "desk.csv", index=False)
    timed(label, f"`submit`, {len(members)} names", "submit", "desk", "desk", folder / "desk.csv")
    timed(label, "`validate`", "validate", source, "--out", folder / "validation")
    timed(label, "`study stress-week`", "study", "stress-week", "--source", source, "--out", folder / "study")


if __name__ == "__main__":
    work = Path(sys.argv[1])
    print(HEADER)
    timed("none", "`--help`", "--help")
    os.environ["FORWARDCHECK_CACHE"] = str(work / "cache")
    timed("demo", "`demo`", "demo", "--store", work / "demo")
    for given in sys.argv[2:]:
        source, _, last = given.rpartition(":")
        benchmark(work, source, last)
