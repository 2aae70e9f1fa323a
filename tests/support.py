"""Small markets, specs and runs that many tests share."""

import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

import pandas as pd

from forwardcheck.cache import Cache
from forwardcheck.market.calendar import Calendar
from forwardcheck.market.market import Market
from forwardcheck.market.sources.base import Request
from forwardcheck.market.sources.simulated import SimulatedSource
from forwardcheck.market.stored import normalise
from forwardcheck.record import entries
from forwardcheck.results.export import export_table
from forwardcheck.specs.catalog import default_specs, to_toml
from forwardcheck.specs.demo import shrunk
from forwardcheck.specs.schema import Spec
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Ledger


def small_specs():
    return [shrunk(spec) for spec in default_specs()]


def tiny_spec(**changes):
    """The quickest spec that still has a model, a baseline, a monthly refit and a yearly universe."""
    content = {
        "name": "tiny",
        "benchmark": "SPY",
        "start": date(2023, 1, 3),
        "cutoff": date(2024, 7, 1),
        "features": ["volatility_21", "total_return_5"],
        "universe": {"top": 6},
        "label": {"kind": "forward_volatility", "horizon": 5, "classes": ["calm", "wild"]},
        "refit": {"every": "month"},
        "forecasters": {"model": {"kind": "logistic"}, "rule": {"kind": "trailing", "baseline": True}},
    }
    return Spec(**content | changes)


def simulated_bars(tickers=8, start="2019-11-01", end="2024-09-30"):
    bars = SimulatedSource(tickers).bars(Request(pd.Timestamp(start), pd.Timestamp(end)))
    return bars[bars["date"] >= start].reset_index(drop=True)


def market_of(bars, **parts):
    return Market(normalise(bars), Calendar("XNYS"), **parts)


def write_source(folder, bars):
    """Bars as a user's own files, which unlike the simulated source can earn a live grade."""
    folder.mkdir(exist_ok=True)
    bars.to_parquet(folder / "bars.parquet")
    return str(folder)


def run(store, specs=(), source=None, until=None, **options):
    """The real daily flow. It needs the `prefect_server` fixture."""
    from forwardcheck.flows.daily import daily

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.toml") for number in range(len(specs))]
        for path, spec in zip(files, specs, strict=True):
            path.write_text(to_toml(spec), "utf-8")
        return daily(
            [str(path) for path in files], source, str(store), until, **{"may_register": True} | options
        )


def ledger_at(store):
    return Ledger.read(open_store(str(store)), Cache())


def exported(store, table, **options):
    return export_table(ledger_at(store), table, **options)


def issued(store):
    """Forecasts as they were issued, in a fixed order, without what the ledger's timing or later bars add."""
    rows = exported(store, "forecasts").drop(columns=["entry", "grade", "outcome", "realised", "pending"])
    rows = rows.astype(dict.fromkeys(["forecaster", "ticker", "predicted"], "str"))
    return rows.sort_values(["spec", "forecaster", "date", "ticker"], ignore_index=True)


def command(*arguments, **options):
    """The command line, as a user runs it."""
    line = [sys.executable, "-m", "forwardcheck", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)


def details_of(entry, **changes):
    """A stored entry's details, to commit them again."""
    kinds = [kind for kind in vars(entries).values() if getattr(kind, "kind", None) == entry.kind]
    return kinds[0](**entry.details | changes)
