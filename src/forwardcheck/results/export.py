"""The record's tables, for use elsewhere."""

from collections.abc import Callable, Collection

import pandas as pd

from forwardcheck.books import latest_targets
from forwardcheck.errors import InputError
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.record.opening import is_simulated
from forwardcheck.results.assessing import assess
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest

LEADING = {
    "forecasts": ["spec", "forecaster", "date", "ticker", "score", "p_*", "predicted", "outcome", "grade"],
    "books": ["spec", "book", "date", "return", "exposure", "turnover", "cost"],
    "positions": ["spec", "book", "date", "ticker", "weight", "held", "trade"],
}
SECTOR_COLUMNS = ["ticker", "sector", "instrument_type"]
DERIVED: dict[str, Callable[[Assessment], pd.DataFrame]] = {
    "forecasts": lambda assessment: assessment.forecasts,
    "books": lambda assessment: assessment.books,
    "positions": lambda assessment: latest_targets(assessment.spec, assessment.panel, assessment.forecasts),
}


def export_table(
    ledger: Ledger, table: str, spec: str | None = None, modules: Collection[str] = ()
) -> pd.DataFrame:
    """Tables from a simulated store say so in a last column."""
    known = registrations(ledger)
    if spec is not None and spec not in known:
        raise InputError(
            f"{spec} is not a spec of {ledger.store.location}. It has: {', '.join(known) or 'none'}."
        )
    if table == "bars":
        rows = read_market(ledger).bars.sort_values(["date", "ticker"])
    elif table == "findings":
        rows = read_market(ledger).all_findings
    elif table == "sectors":
        known_sectors = read_latest(ledger, "sectors.parquet")
        rows = pd.DataFrame(columns=SECTOR_COLUMNS, dtype="str") if known_sectors is None else known_sectors
    elif table in DERIVED:
        market = read_market(ledger)
        # A retired spec has a record, and nothing left to trade.
        names = [name for name, each in known.items() if not (table == "positions" and each.retired)]
        found = (assess(ledger, known[name], market) for name in names if spec in (None, name))
        rows = _stacked(
            [DERIVED[table](each).assign(spec=each.spec.name) for each in found if each], LEADING[table]
        )
    elif table not in ("metrics", "verdicts"):
        raise InputError(f"{table} is not a table of a record.")
    else:
        stored = read_latest(ledger, f"{table}.parquet")
        if stored is None:
            raise InputError(
                f"{ledger.store.location} has no {table} yet. Bring it up to date with `forwardcheck run`."
            )
        rows = stored if spec is None else stored[stored["spec"] == spec]
    rows = rows.reset_index(drop=True)
    return rows.assign(simulated=True) if is_simulated(ledger) else rows


def _stacked(tables: list[pd.DataFrame], leading: list[str]) -> pd.DataFrame:
    rows = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    chances = [column for column in rows if column.startswith("p_")]
    first = [name for column in leading for name in (chances if column == "p_*" else [column])]
    return rows.reindex(columns=[*first, *rows.columns.drop(first, errors="ignore")])
