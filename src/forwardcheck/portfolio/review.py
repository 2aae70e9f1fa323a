"""A portfolio's risk report as plain data. It reads the store and writes nothing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from forwardcheck import clock
from forwardcheck.errors import StoreError
from forwardcheck.market.market import Market
from forwardcheck.portfolio import history, risk
from forwardcheck.portfolio.holdings import CASH, Holdings, weigh
from forwardcheck.portfolio.scoring import Scorer, find_scorers
from forwardcheck.record.entries import Registered
from forwardcheck.record.freezing import registrations
from forwardcheck.record.markets import read_market
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger

UNSCORED = "unscored"
SCORES = ["risk_class", "trailing_class", "in_universe", "crash_alert", "crash_score", "trailing_alert"]


@dataclass(frozen=True)
class Review:
    summary: dict[str, Any]  # JSON: what is unknown is None
    correlation: pd.DataFrame


def review(holdings: Holdings, ledger: Ledger, settings: Settings, validate: history.Validate) -> Review:
    scorers = find_scorers(ledger)
    market, benchmark = _stored_market(ledger, scorers, holdings.tickers)
    market, lacking = history.with_outsiders(market, holdings.tickers, ledger, settings, validate)
    panel = market.panel(benchmark)
    table, notes = weigh(holdings, history.latest_quotes(market, panel))
    sized = table["weight"].drop(CASH, errors="ignore").dropna()
    returns, unmeasurable = history.window_returns(panel, list(sized.index))
    reasons = (
        dict.fromkeys(table.index[table["weight"].isna()], "its size is unknown") | lacking | unmeasurable
    )

    prices, measured = history.held_prices(panel), list(returns.columns)
    level = prices[benchmark] if benchmark in prices else pd.Series(np.nan, panel.days)
    figures, own = risk.measure(sized[measured], returns, level.pct_change())
    table = table.join(own).join(_scores(scorers, market, measured, settings.modules))
    why = "no bar or too little history for the model" if "risk_class" in scorers else "no spec gives classes"
    reasons |= dict.fromkeys(table.index[table["risk_class"].isna()].intersection(measured), why)
    table = _labelled(table, reasons, market.listing.sectors)
    summary = {
        "date": panel.days[-1],
        "simulated": market.simulated,
        "basis": holdings.basis,
        "benchmark": benchmark,
        "days": len(returns) if measured else 0,
        **figures,
        **_sizes(table),
        "notes": [*holdings.notes, *notes, *_staleness(market, panel.days[-1], scorers)],
        "models": {"risk_class": None, "crash_alert": None}
        | {
            what: {"spec": by.spec.name, "model": by.model, "rule": by.rule, "date": by.day}
            for what, by in scorers.items()
        },
        "by_class": _grouped(table, "risk_class", "trailing_class"),
        "by_sector": _grouped(table, "sector"),
        "episodes": risk.replay(sized, prices, risk.worst_episodes(level)),
        "holdings": table.rename_axis("ticker").reset_index(),
    }
    return Review(_plain(summary), risk.clustered_correlation(returns))


def _stored_market(
    ledger: Ledger, scorers: Mapping[str, Scorer], tickers: Sequence[str]
) -> tuple[Market, str | None]:
    """No more of it than is needed, and its benchmark."""
    if not ledger.find(Registered):
        raise StoreError(f"{ledger.store.location} has no bars yet. Finish its first `forwardcheck run`.")
    specs = [each.spec for each in [*scorers.values()] or registrations(ledger).values()]
    benchmarks = [spec.benchmark for spec in specs if spec.benchmark]
    whole = not benchmarks or any(scorer.needs_whole_market for scorer in scorers.values())
    return read_market(ledger, None if whole else [*tickers, *benchmarks]), next(iter(benchmarks), None)


def _scores(
    scorers: Mapping[str, Scorer], market: Market, tickers: Sequence[str], modules: Sequence[str]
) -> pd.DataFrame:
    found: dict[str, pd.Series] = {}
    if "risk_class" in scorers:
        model, rule = scorers["risk_class"].forecasts(market, tickers, modules)
        found |= {
            "risk_class": model["predicted"],
            "trailing_class": rule["predicted"],
            "in_universe": model["in_universe"],
        }
    if "crash_alert" in scorers:
        model, rule = scorers["crash_alert"].forecasts(market, tickers, modules)
        found |= {
            "crash_alert": model["alert"],
            "crash_score": model["score"],
            "trailing_alert": rule["alert"],
        }
    return pd.DataFrame(found, pd.Index(tickers, dtype="str")).reindex(columns=SCORES)


def _staleness(market: Market, last: pd.Timestamp, scorers: Mapping[str, Scorer]) -> list[str]:
    notes = [
        f"The forecasts of {scorer.spec.name} are stale: they date from {scorer.day:%Y-%m-%d}."
        for scorer in scorers.values()
        if scorer.day < last
    ]
    if market.calendar.overdue_at(last) < clock.now():
        notes.append(f"The store is stale: its bars end on {last:%Y-%m-%d}.")
    return notes


def _labelled(table: pd.DataFrame, reasons: dict[str, str], sectors: pd.DataFrame | None) -> pd.DataFrame:
    known = {} if sectors is None else dict(zip(sectors["ticker"], sectors["sector"], strict=True))
    cash = table.index == CASH
    table = table.assign(
        sector=[known.get(ticker) or "unknown" for ticker in table.index],
        unscored=[reasons.get(ticker) for ticker in table.index],
    )
    for column in ("risk_class", "trailing_class", "sector"):
        table[column] = table[column].astype("str").fillna(UNSCORED).mask(cash, "cash")
    table.loc[cash, ["volatility", "risk_share"]] = 0.0
    return table.sort_values(["risk_share", "weight"], ascending=False, na_position="first")


def _sizes(table: pd.DataFrame) -> dict[str, Any]:
    """One holding of unknown size leaves every share of the whole unknown."""
    invested = table.drop(CASH, errors="ignore")
    size = invested["weight"].abs()
    return {
        "value": table["value"].sum(skipna=False),
        "cash_share": table["weight"].get(CASH, 0.0),
        "gross_exposure": size.sum(),
        "net_exposure": invested["weight"].sum(),
        "unscored_share": size[invested["risk_class"] == UNSCORED].sum(skipna=False),
        "unmeasured_share": size[invested["risk_share"].isna()].sum(skipna=False),
        "largest_weight": size.max(),
        "top_five_weight": size.nlargest(5).sum(),
        "effective_names": size.sum() ** 2 / (size**2).sum() if size.any() else None,
    }


def _grouped(table: pd.DataFrame, column: str, beside: str | None = None) -> pd.DataFrame:
    groups = table.groupby(column)
    sums = groups[["weight", "value", "risk_share"]].sum(min_count=1).assign(holdings=groups.size())
    if beside:
        other = table.groupby(beside)["weight"].sum(min_count=1)
        sums = sums.reindex(sums.index.union(other.index), fill_value=0)
        sums["trailing_weight"] = other.reindex(sums.index, fill_value=0)
    return sums.sort_values("weight", ascending=False).rename_axis("name").reset_index()


def _plain(summary: dict[str, Any]) -> dict[str, Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            return value.to_dict("records")
        return f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else value.item()

    return dict(json.loads(json.dumps(summary, default=convert), parse_constant=lambda _: None))
