"""All the forecasts that a spec is judged on: its own, those of the spec it joins, and submitted ones."""

import pandas as pd

from forwardcheck.engine.forecasting import stack_forecasts
from forwardcheck.engine.submitted import submitted_rows
from forwardcheck.market.findings import cells_in
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import current_tickers
from forwardcheck.record.entries import Submitted
from forwardcheck.record.forecasts import graded, issued_rows, renamed
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.specs.joining import with_joined
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_parts

SUBMISSION = "submission.parquet"


def judged_spec(ledger: Ledger, spec: Spec) -> Spec:
    """With the forecasters and books that it names of the spec that it joins."""
    return with_joined(spec, registrations(ledger)[spec.joins].spec) if spec.joins else spec


def read_forecasts(ledger: Ledger, registration: Registration, market: Market) -> pd.DataFrame | None:
    """Graded by this spec's registration, and under the names that the tickers have in the panel."""
    own, spec = registration.spec, judged_spec(ledger, registration.spec)
    parts = [issued_rows(ledger, own, market)]
    if own.joins:
        parts.append(_borrowed(ledger, registration, market, set(spec.forecasters) - set(own.forecasters)))
    if not (found := [graded(part, ledger, registration, market) for part in parts if part is not None]):
        return None
    rows = found[0] if len(found) == 1 else stack_forecasts(found)
    for name in (name for name, entry in own.forecasters.items() if entry.submitted):
        fallback = rows[rows["forecaster"] == spec.fallback_of(name)]
        values = _under_new_symbols(submitted_values(ledger, registration, name, market), fallback, market)
        rows = stack_forecasts([rows, submitted_rows(spec, name, fallback, values)])
    present = set(rows["forecaster"].unique())
    rows["forecaster"] = rows["forecaster"].cat.set_categories([n for n in spec.forecasters if n in present])
    return rows


def submitted_values(ledger: Ledger, registration: Registration, name: str, market: Market) -> pd.DataFrame:
    """For each date and ticker, the last that came in time."""
    spec = registration.spec
    rows = read_parts(ledger, SUBMISSION, spec.name)
    if rows is None:
        return pd.DataFrame({"date": pd.DatetimeIndex([]), "ticker": pd.Index([], dtype="str")})
    own = [entry.number for entry in ledger.find(Submitted, spec.name) if entry.details.forecaster == name]
    rows = graded(rows[rows["entry"].isin(own)], ledger, registration, market)
    in_time = rows[rows["grade"] != "late"]
    return renamed(in_time.drop_duplicates(["date", "ticker"], keep="last"), market)


def _under_new_symbols(values: pd.DataFrame, fallback: pd.DataFrame, market: Market) -> pd.DataFrame:
    """A submitter may learn of a rename late. The old symbol still counts, until another company has it."""
    keys, given = ["date", "ticker"], values["ticker"].astype("str")
    latest = current_tickers(given, pd.Series(pd.Timestamp.min, values.index), market.settlements)
    if latest.equals(given):
        return values
    is_due = cells_in(values, fallback)
    outdated = ~is_due & (latest != given)
    both = pd.concat([values[~outdated], values[outdated].assign(ticker=latest)], ignore_index=True)
    return both.drop_duplicates(keys)  # a row under the new symbol wins


def _borrowed(
    ledger: Ledger, registration: Registration, market: Market, names: set[str]
) -> pd.DataFrame | None:
    spec = registration.spec
    rows = read_forecasts(ledger, registrations(ledger)[str(spec.joins)], market)
    if rows is None:
        return None
    wanted = rows["forecaster"].isin(names) & (rows["date"] > pd.Timestamp(spec.cutoff))
    if registration.retired:
        wanted &= rows["entry"] < registration.retired.number
    return rows[wanted].reset_index(drop=True) if wanted.any() else None
