"""Fits and forecasts in the store, and the grade that the ledger's clock gives each forecast."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forwardcheck.books.grades import GRADES
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.fitting import Fit
from forwardcheck.engine.inputs import input_objects
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import current_tickers
from forwardcheck.record.entries import CodeChanged, Issued
from forwardcheck.record.freezing import Registration, registrations
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_latest, read_parts, read_table, to_parquet

FitEntry = Entry[Issued | CodeChanged]


def stored_universes(ledger: Ledger, spec: Spec, market: Market) -> pd.DataFrame | None:
    """The years' names that the store has already used, under today's symbols."""
    universes = read_latest(ledger, "universes.parquet", spec.joins or spec.name)
    if universes is not None:
        chosen_on = pd.to_datetime(universes["year"].astype(str))
        universes["ticker"] = current_tickers(universes["ticker"], chosen_on, market.settlements)
    return universes


def stored_dataset(ledger: Ledger, spec: Spec, market: Market, modules: Collection[str]) -> Dataset:
    return Dataset(spec, market, modules, stored_universes(ledger, spec, market))


def latest_issue(ledger: Ledger, spec: str) -> Entry[Issued] | None:
    """The first entry of the spec's latest day. Later ones may add late names, or fill older gaps."""
    return max(ledger.find(Issued, spec), key=lambda entry: entry.details.last, default=None)


def joined_thresholds(
    ledger: Ledger, dataset: Dataset, market: Market, day: pd.Timestamp
) -> pd.DataFrame | None:
    """Those that serve `day` in the spec that this one joins, so that both forecast the same events."""
    if (host := dataset.spec.joins) is None:
        return None
    fits = [entry for entry in _fits(ledger, host) if entry.details.fit_day <= day.date()]
    serving = max(fits, key=lambda entry: (entry.details.fit_day, entry.number))
    stored = read_table(ledger, serving, "thresholds.parquet").set_index("ticker")
    if dataset.panel.tickers[dataset.in_universe.any(axis=0)].isin(stored.index).all():
        return stored
    # Names that came after the fit get what the host gives them.
    hosts = stored_dataset(ledger, registrations(ledger)[host].spec, market, dataset.modules)
    return stored.combine_first(hosts.thresholds(pd.Timestamp(serving.details.fit_day)))


def with_thresholds(fit: Fit, joined: pd.DataFrame | None) -> Fit:
    """With the `joined` thresholds of the names that it lacks."""
    return fit if joined is None else replace(fit, thresholds=fit.thresholds.combine_first(joined))


def _fits(ledger: Ledger, spec: str) -> list[FitEntry]:
    entries: list[FitEntry] = [*ledger.find(Issued, spec), *ledger.find(CodeChanged, spec)]
    return [entry for entry in entries if "thresholds.parquet" in entry.objects]


def fit_entries(ledger: Ledger, spec: Spec, day: pd.Timestamp) -> list[FitEntry]:
    """The entry that first stored a day's fit, then those that stored it again under changed code."""
    return [entry for entry in _fits(ledger, spec.name) if entry.details.fit_day == day.date()]


def fit_entry(ledger: Ledger, spec: Spec, day: pd.Timestamp) -> FitEntry | None:
    return next(reversed(fit_entries(ledger, spec, day)), None)


def fit_objects(fit: Fit) -> dict[str, bytes]:
    models = {f"models/{name}.skops": data for name, data in fit.models.items()}
    return {"thresholds.parquet": to_parquet(fit.thresholds.reset_index())} | models


def read_fit(ledger: Ledger, spec: Spec, entry: FitEntry) -> Fit:
    files = {name: f"models/{name}.skops" for name in spec.forecasters}
    return Fit(
        pd.Timestamp(entry.details.fit_day),
        read_table(ledger, entry, "thresholds.parquet").set_index("ticker"),
        {name: ledger.get(entry, file) for name, file in files.items() if file in entry.objects},
    )


def commit_forecasts(ledger: Ledger, dataset: Dataset, fit: Fit, forecasts: pd.DataFrame) -> Issued:
    spec, objects = dataset.spec, {"forecasts.parquet": to_parquet(forecasts)} | input_objects(dataset)
    details = Issued(
        fit_day=fit.day.date(),
        first=forecasts["date"].min().date(),
        last=forecasts["date"].max().date(),
        code=fingerprint(dataset.modules),
    )
    if fit_entry(ledger, spec, fit.day) is None:
        objects |= fit_objects(fit)
    used = dataset.universes[dataset.universes["year"] <= details.last.year]
    stored = read_latest(ledger, "universes.parquet", spec.name)
    if len(used) and not spec.joins and (stored is None or stored["year"].max() < used["year"].max()):
        objects["universes.parquet"] = to_parquet(used)
    ledger.commit(details, spec=spec.name, folder=f"forecasts/{spec.name}/{details.last}", objects=objects)
    return details


def issued_rows(
    ledger: Ledger, spec: Spec, market: Market, columns: Sequence[str] | None = None
) -> pd.DataFrame | None:
    """What the engine has forecast for a spec, under the names that the tickers have in the panel."""
    rows = read_parts(ledger, "forecasts.parquet", spec.name, columns=columns)
    if rows is None or rows.empty:
        return None
    rows["forecaster"] = (
        rows["forecaster"].cat.set_categories(list(spec.forecasters)).cat.remove_unused_categories()
    )
    if spec.label.classes and "predicted" in rows:
        rows["predicted"] = rows["predicted"].cat.set_categories(spec.label.classes)
    return renamed(rows, market)


def renamed(rows: pd.DataFrame, market: Market) -> pd.DataFrame:
    if not (market.settlements["kind"] == "rename").any():
        return rows
    rows = rows.assign(
        ticker=current_tickers(rows["ticker"].astype("str"), rows["date"], market.settlements).astype(
            "category"
        )
    )
    # A name that was forecast under both symbols on one day keeps its first forecast.
    return rows.drop_duplicates(
        rows.columns.intersection(["forecaster", "date", "ticker"]), ignore_index=True
    )


def graded(rows: pd.DataFrame, ledger: Ledger, registration: Registration, market: Market) -> pd.DataFrame:
    """Each row by the time of its own `entry`."""
    day, days = pd.factorize(rows["date"])
    deadline = market.calendar.next_open(days).as_unit("us").asi8[day]
    committed = pd.to_datetime([entry.time for entry in ledger.entries], utc=True).as_unit("us").asi8
    backfill = (committed[registration.entry.number - 1] >= deadline) | market.simulated
    on_time = committed[rows["entry"].to_numpy() - 1] < deadline
    grade = np.select(
        [backfill, on_time], [GRADES.index("backfill"), GRADES.index("live")], GRADES.index("late")
    )
    return rows.assign(grade=pd.Categorical.from_codes(grade, GRADES))
