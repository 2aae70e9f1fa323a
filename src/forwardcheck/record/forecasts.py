"""Fits and forecasts in the store, and the grade that the ledger's clock gives each forecast."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.fitting import Fit
from forwardcheck.engine.schedule import Fold, forward_folds
from forwardcheck.evaluation.claims import GRADES
from forwardcheck.market.market import Market
from forwardcheck.market.settlements import current_tickers
from forwardcheck.record.entries import CodeChanged, Issued
from forwardcheck.record.freezing import Registration
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_latest, read_parts, read_table, to_parquet

FitEntry = Entry[Issued | CodeChanged]


def stored_universes(ledger: Ledger, spec: Spec, market: Market) -> pd.DataFrame | None:
    """The years' names that the store has already used, under today's symbols."""
    universes = read_latest(ledger, "universes.parquet", spec.name)
    if universes is not None:
        chosen_on = pd.to_datetime(universes["year"].astype(str))
        universes["ticker"] = current_tickers(universes["ticker"], chosen_on, market.settlements)
    return universes


def stored_dataset(ledger: Ledger, spec: Spec, market: Market, modules: Collection[str]) -> Dataset:
    return Dataset(spec, market, modules, stored_universes(ledger, spec, market))


def due_folds(ledger: Ledger, spec: Spec, market: Market, until: pd.Timestamp | None) -> list[Fold]:
    last = ledger.last(Issued, spec.name)
    done = pd.Timestamp(last.details.last) if last else None
    days = market.days
    days = days[days.slice_indexer(end=until)]
    if market.first_blocked:
        days = days[days < market.first_blocked]
    return forward_folds(days, pd.Timestamp(spec.cutoff), spec.refit, done)


def fit_entries(ledger: Ledger, spec: Spec, day: pd.Timestamp) -> list[FitEntry]:
    """The entry that first stored a day's fit, then those that stored it again under changed code."""
    entries: list[FitEntry] = [*ledger.find(Issued, spec.name), *ledger.find(CodeChanged, spec.name)]
    return [e for e in entries if "thresholds.parquet" in e.objects and e.details.fit_day == day.date()]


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


def commit_forecasts(ledger: Ledger, dataset: Dataset, fit: Fit, fold: Fold, forecasts: pd.DataFrame) -> None:
    spec, objects = dataset.spec, {"forecasts.parquet": to_parquet(forecasts)}
    if fit_entry(ledger, spec, fit.day) is None:
        objects |= fit_objects(fit)
    used = dataset.universes[dataset.universes["year"] <= fold.last.year]
    stored = read_latest(ledger, "universes.parquet", spec.name)
    if len(used) and (stored is None or stored["year"].max() < used["year"].max()):
        objects["universes.parquet"] = to_parquet(used)
    details = Issued(
        fit_day=fold.fit_day.date(),
        first=fold.first.date(),
        last=fold.last.date(),
        code=fingerprint(dataset.modules),
    )
    ledger.commit(details, spec=spec.name, folder=f"forecasts/{spec.name}/{details.last}", objects=objects)


def read_forecasts(ledger: Ledger, registration: Registration, market: Market) -> pd.DataFrame | None:
    """All of a spec's forecasts, graded, under the names that their tickers have in the panel."""
    spec = registration.spec
    rows = read_parts(ledger, "forecasts.parquet", spec.name)
    if rows is None or rows.empty:
        return None
    committed = pd.Series({entry.number: entry.time for entry in ledger.find(Issued, spec.name)})
    day, days = pd.factorize(rows["date"])
    deadline = market.calendar.next_open(days)
    on_time = pd.DatetimeIndex(committed[rows["entry"].groupby(day).first()]) < deadline
    backfill = (registration.entry.time >= deadline) | market.simulated
    grade = pd.Categorical(np.select([backfill, on_time], ["backfill", "live"], "late"), GRADES)
    if (market.settlements["kind"] == "rename").any():
        renamed = current_tickers(rows["ticker"].astype("str"), rows["date"], market.settlements)
        rows["ticker"] = renamed.astype("category")
    return rows.assign(
        forecaster=rows["forecaster"]
        .cat.set_categories(list(spec.forecasters))
        .cat.remove_unused_categories(),
        predicted=rows["predicted"].cat.set_categories(spec.label.classes),
        grade=grade[day],
    )
