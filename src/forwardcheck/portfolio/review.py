"""A portfolio's risk report as plain data. It reads the store and writes nothing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from forwardcheck import clock
from forwardcheck.market.market import Market
from forwardcheck.portfolio import backtest, changes, history, leaders, risk, stored
from forwardcheck.portfolio.exposures import base_value, grouped, sizes
from forwardcheck.portfolio.holdings import read_holdings
from forwardcheck.portfolio.leaders import Role
from forwardcheck.portfolio.measured import Book, measure
from forwardcheck.portfolio.scoring import Scorer, needs_whole_market
from forwardcheck.readers.cells import Spelling
from forwardcheck.record.freezing import registrations
from forwardcheck.record.opening import opening
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger


@dataclass(frozen=True)
class Review:
    """What could be lost, where that comes from, and how such forecasts have fared on these holdings.

    Attributes:
        summary: What `forwardcheck portfolio --json` prints. What is unknown is None.
        holdings: Its `holdings` as a table.
        backtest: Its `backtest.days` as a table.
        correlation: Of the last year's daily returns, with similar holdings side by side.
    """

    summary: dict[str, Any]
    holdings: pd.DataFrame
    backtest: pd.DataFrame
    correlation: pd.DataFrame


def review(
    holdings: Path,
    ledger: Ledger,
    settings: Settings,
    *,
    as_of: date | str | None = None,
    vs: Path | None = None,
    forecaster: Sequence[str] = (),
) -> Review:
    """Reviews a file of holdings.

    Args:
        as_of: Use nothing dated after this day. By default, the store's last.
        vs: A second file, the proposed book.
        forecaster: NAME or SPEC/NAME of those whose classes or alerts to show, in place of the leaders.
    """
    files = [read_holdings(path, Spelling.of(settings)) for path in (holdings, vs) if path]
    calendar = opening(ledger).calendar
    tickers = list(dict.fromkeys(ticker for file in files for ticker in file.symbols(calendar)))
    day = stored.review_day(ledger, as_of)
    whole_market = cache(partial(stored.market_on, ledger, day))
    wanted = [forecaster] if isinstance(forecaster, str) else forecaster
    chosen = leaders.choose(ledger, day, wanted, whole_market, settings.modules)

    scoring = [choice.spec for choice in chosen.values()]
    specs = [*scoring, *(each.spec for each in registrations(ledger).values())]
    benchmarks = [spec.benchmark for spec in specs if spec.benchmark]
    benchmark = next(iter(benchmarks), None)
    already_read = whole_market.cache_info().currsize
    if already_read or not benchmarks or any(map(needs_whole_market, scoring)):
        market = whole_market()
    else:
        market = stored.market_on(ledger, day, [*tickers, *benchmarks])
    market, lacking = history.with_outsiders(market, tickers, ledger, settings)
    panel = market.panel(benchmark, frozenset(market.bar_counts.index.intersection([*tickers, *benchmarks])))

    scorers = {role: Scorer(ledger, each, market, panel, settings.modules) for role, each in chosen.items()}
    held, *proposed = (measure(file, market, panel, lacking, scorers) for file in files)
    prices = history.held_prices(panel)
    level = prices.reindex(columns=[benchmark]).iloc[:, 0]
    days = backtest.past_days(held.challenger, panel.days)
    summary = {
        "date": panel.days[-1],
        "simulated": market.simulated,
        "benchmark": benchmark,
        **_described(held),
        "days": len(held.window),
        "shrinkage": 0.0,
        **asdict(risk.trailing(held.weights.to_numpy(), held.window, level.pct_change())),
        "notes": [*held.notes, *_staleness(market, scorers, now=as_of is None)],
        "models": {"risk_class": None, "crash_alert": None} | {r: _named(by) for r, by in scorers.items()},
        "episodes": risk.replay(held.sized, prices, risk.worst_episodes(level)),
        "backtest": {
            "first": days["date"].min(),
            "length": len(days),
            "models": backtest.records(days),
            "days": days,
        },
        "vs": _described(proposed[0]) | changes.compare(held, proposed[0], panel) if proposed else None,
    }
    return Review(_plain(summary), summary["holdings"], days, risk.clustered_correlation(held.window))


def _described(book: Book) -> dict[str, Any]:
    return {
        "basis": book.basis,
        **asdict(book.forecast),
        **sizes(book.table),
        "base_value": base_value(book.table),
        "notes": book.notes,
        "by_class": grouped(book.table, "risk_class", "trailing_class"),
        "by_sector": grouped(book.table, "sector"),
        "holdings": book.table.rename_axis("ticker").reset_index(),
    }


def _named(scorer: Scorer) -> dict[str, Any]:
    choice, market = scorer.choice, scorer.market
    first_day = market.days[market.days > pd.Timestamp(choice.spec.cutoff)][:1]
    too_late = market.calendar.next_open(first_day) <= choice.registration.entry.time
    return {
        "spec": choice.spec.name,
        "model": choice.model,
        "rule": choice.rule,
        "date": scorer.days[-1],
        "asked_for": choice.asked_for,
        "calls": choice.hits[choice.model].calls,
        "hit_rate": choice.hits[choice.model].rate,
        "backfilled": market.simulated or too_late.any(),
        "hit_rates": {name: hits.rate for name, hits in choice.hits.items()},
    }


def _staleness(market: Market, scorers: Mapping[Role, Scorer], now: bool) -> list[str]:
    last = market.days[-1]
    notes = [
        f"The forecasts of {scorer.choice.spec.name} are stale: they date from {scorer.days[-1]:%Y-%m-%d}."
        for scorer in scorers.values()
        if scorer.days[-1] < last
    ]
    if now and market.calendar.overdue_at(last) < clock.now():
        notes.append(f"The store is stale: its bars end on {last:%Y-%m-%d}.")
    return notes


def _plain(summary: dict[str, Any]) -> dict[str, Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            return value.to_dict("records")
        if value is pd.NaT:
            return None
        return f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else value.item()

    return dict(json.loads(json.dumps(summary, default=convert), parse_constant=lambda _: None))
