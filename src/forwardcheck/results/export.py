"""The record's tables, for use elsewhere."""

import io
from collections.abc import Callable, Collection

import pandas as pd

from forwardcheck.books import latest_targets, run_books
from forwardcheck.cache import Cache
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.errors import InputError
from forwardcheck.record.entries import Delivery
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import delivered_tables, read_market, side_table, withdrawn
from forwardcheck.record.opening import is_simulated
from forwardcheck.results.outcomes import Outcomes, read_outcomes
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_latest

LEADING = {
    "forecasts": [
        "spec",
        "forecaster",
        "date",
        "ticker",
        "score",
        "p_*",
        "predicted",
        "outcome",
        "grade",
        "realised",
    ],
    "books": ["spec", "book", "date", "return", "exposure", "turnover", "cost"],
    "positions": ["spec", "book", "date", "ticker", "weight", "held", "trade"],
}
INTERNAL = ["own_chance", "own_class", "own_shortfall"]
SECTOR_COLUMNS = ["ticker", "sector", "instrument_type"]
DERIVED: dict[str, Callable[[Outcomes, Collection[str]], pd.DataFrame]] = {
    "forecasts": lambda found, _: found.forecasts.drop(columns=INTERNAL, errors="ignore"),
    "books": lambda found, modules: run_books(*found, modules),
    "positions": lambda found, modules: latest_targets(*found, modules),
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
        rows = read_market(ledger).bars.sort_values(["date", "ticker"]).astype({"ticker": "str"})
    elif table == "findings":
        rows = read_market(ledger).all_findings
    elif table == "deliveries":
        rows = _deliveries(ledger)
    elif table == "sectors":
        known_sectors = side_table(ledger, "sectors")
        rows = pd.DataFrame(columns=SECTOR_COLUMNS, dtype="str") if known_sectors is None else known_sectors
    elif table in DERIVED:
        rows = _cached(ledger, table, spec, modules)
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


def _cached(ledger: Ledger, table: str, spec: str | None, modules: Collection[str]) -> pd.DataFrame:
    """Kept until the ledger or the code changes. A user's own code may read anything, so it is always run."""
    cache = Cache() if modules else ledger.cache
    slot = f"export {ledger.store.location} {table} {spec}"
    key = f"{slot} {ledger.head} {fingerprint()}"
    if (before := cache.get(slot)) and before != key.encode():
        cache.drop(before.decode())  # or each day would leave a copy of the whole table
    cache.put(slot, key.encode())
    data = cache.fetch(key, lambda: _to_feather(_derived(ledger, table, spec, modules)))
    return pd.read_feather(io.BytesIO(data))


def _to_feather(rows: pd.DataFrame) -> bytes:
    buffer = io.BytesIO()
    rows.to_feather(buffer)
    return buffer.getvalue()


def _derived(ledger: Ledger, table: str, spec: str | None, modules: Collection[str]) -> pd.DataFrame:
    market, tables = read_market(ledger), []
    for name, registration in registrations(ledger).items():
        # A retired spec has a record, and nothing left to trade.
        is_wanted = spec in (None, name) and not (table == "positions" and registration.retired)
        if is_wanted and (found := read_outcomes(ledger, registration, market, modules)):
            tables.append(DERIVED[table](found, modules).assign(spec=name))
    return _stacked(tables, LEADING[table])


def _stacked(tables: list[pd.DataFrame], leading: list[str]) -> pd.DataFrame:
    rows = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    chances = [column for column in rows if column.startswith("p_")]
    first = [name for column in leading for name in (chances if column == "p_*" else [column])]
    return rows.reindex(columns=[*first, *rows.columns.drop(first, errors="ignore")])


def _deliveries(ledger: Ledger) -> pd.DataFrame:
    """Those that brought bars or side tables, which is what `withdraw` can void."""
    void, rows = withdrawn(ledger), []
    for entry in ledger.find(Delivery):
        if tables := delivered_tables(entry):
            said = entry.details
            rows.append(
                (entry.number, entry.time, said.source, pd.Timestamp(said.end), said.rows, " ".join(tables))
            )
    table = pd.DataFrame(rows, columns=["entry", "time", "source", "through", "bars", "tables"])
    table = table.astype({"time": "datetime64[us, UTC]", "through": "datetime64[us]"})
    return table.assign(withdrawn=table["entry"].isin(void))
