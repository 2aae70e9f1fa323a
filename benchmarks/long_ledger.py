"""A new day on a short and on a ten-year record: python -m benchmarks.long_ledger FINISHED_STORE WORK

Makes two stores from a finished store's bars and specs, one with its cutoff and one with a cutoff ten years
before its end. Each has the entries that daily runs would have left, but for the last two days, which are
then run and timed. The forecasts are the engine's own, from one fit of few trees. WORK may be on S3.
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date

import pandas as pd

from benchmarks.measure import HEADER, timed
from forwardcheck.cache import Cache
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.forecasting import forecast
from forwardcheck.market.market import Market
from forwardcheck.pipeline.fits import fits, in_this_process
from forwardcheck.record.entries import Delivery, Issued, Reported, Scored
from forwardcheck.record.forecasts import commit_forecasts, stored_dataset
from forwardcheck.record.freezing import register, registrations
from forwardcheck.record.markets import LISTING_TABLES, read_market, side_table, watch_of
from forwardcheck.record.opening import opening
from forwardcheck.specs.schema import Spec
from forwardcheck.store import open_store
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import to_parquet

YEARS = 10
TREES = 10


def variant(spec: Spec, cutoff: date) -> Spec:
    content = spec.content | {"name": f"long-{spec.name}", "cutoff": cutoff, "refit": {"every": "never"}}
    content |= {"published": (), "study": {"metric": spec.study.metric}}
    for forecaster in content["forecasters"].values():
        params = forecaster.get("params", {})
        params |= dict.fromkeys(params.keys() & {"trees", "max_iter"}, TREES)
    return Spec(**content)


def write_bars(old: Ledger, new: Ledger, market: Market, specs: list[Spec], days: pd.DatetimeIndex) -> None:
    """The history in one delivery, with all findings and side tables, and then one for each of `days`."""
    bars, delivered = market.bars.astype({"ticker": "str"}), old.find(Delivery)[-1].details
    watch = watch_of(specs, market, min(spec.cutoff for spec in specs))
    said = delivered.model_copy(update={"watch": watch, "code": fingerprint()})
    tables = {name: side_table(old, name) for name in (*LISTING_TABLES, "settlements")}
    tables["findings"] = market.findings[market.findings["date"] <= days[-1]]
    tables["bars"] = bars[bars["date"] < days[0]]
    objects = {f"{name}.parquet": to_parquet(table) for name, table in tables.items() if table is not None}
    new.commit(said.model_copy(update={"findings_since": None}), folder="market/history", objects=objects)
    for day, rows in bars[bars["date"].isin(days)].groupby("date"):
        details = said.model_copy(update={"end": day.date(), "findings_since": market.end.date()})
        new.commit(details, folder=f"market/{day.date()}", objects={"bars.parquet": to_parquet(rows)})


def write_forecasts(ledger: Ledger, spec: Spec, market: Market, days: pd.DatetimeIndex) -> None:
    dataset = stored_dataset(ledger, spec, market, ())
    fit_day = market.days[market.days < days[0]][-1]
    fit = next(fits(dataset, [fit_day], ledger.cache, True, in_this_process, {fit_day: None}))
    for _, of_year in pd.Series(days).groupby(days.year):
        rows = forecast(dataset, fit, of_year.iloc[0], of_year.iloc[-1])
        (_, first), *later = rows.groupby("date")
        commit_forecasts(ledger, dataset, fit, first)  # with the year's names
        for day, own in later:
            details = Issued(fit_day=fit_day.date(), first=day.date(), last=day.date(), code=fingerprint())
            objects = {"forecasts.parquet": to_parquet(own)}
            ledger.commit(
                details, spec=spec.name, folder=f"forecasts/{spec.name}/{day.date()}", objects=objects
            )


def write_store(finished: str, location: str, years: int | None) -> tuple[str, pd.DatetimeIndex]:
    """Returns the store in words, and the two days that are left to run."""
    old, new = (Ledger.read(open_store(place), Cache()) for place in (finished, location))
    market, opened = read_market(old), opening(old)
    cutoff = (market.end - pd.DateOffset(years=years)).date() if years else opened.cutoff
    specs = [variant(each.spec, cutoff) for each in registrations(old).values()]
    days = market.days[market.days > pd.Timestamp(cutoff)]
    suites = {name: old.get(old.entries[0], name) for name in old.entries[0].objects}
    new.commit(opened.model_copy(update={"cutoff": cutoff}), folder="suites/first", objects=suites)
    write_bars(old, new, market, specs, days[:-2])
    register(new, specs)
    for spec in specs:
        write_forecasts(new, spec, market, days[:-2])
    for day in days[:-2]:
        for kind in (Scored, Reported):
            new.commit(kind(through=day.date(), code=fingerprint()))
    return f"{len(days):,} days, {len(new.entries):,} entries", days[-2:]


if __name__ == "__main__":
    finished, work = sys.argv[1:]
    print(HEADER)
    for name, years in {"short": None, "long": YEARS}.items():
        with ProcessPoolExecutor(1) as pool:  # or this script's memory would count as the commands'
            label, (first, second) = pool.submit(write_store, finished, f"{work}/{name}", years).result()
        with tempfile.TemporaryDirectory() as cache:
            os.environ |= {"FORWARDCHECK_STORE": f"{work}/{name}", "FORWARDCHECK_CACHE": cache}
            timed(label, "`run`, one new day, empty cache", "run", "--until", first.date())
            timed(label, "`run`, one new day", "run", "--until", second.date())
            timed(label, "`status`", "status", fails=True)
