"""The part of a market that one spec studies."""

from dataclasses import replace
from functools import partial

import pandas as pd

from forwardcheck.market.findings import RECENT
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Panel
from forwardcheck.market.universe import choose_universes, universe_mask
from forwardcheck.specs.schema import Spec


def studied_panel(
    spec: Spec, market: Market, known: pd.DataFrame | None = None
) -> tuple[Panel, pd.DataFrame]:
    """The spec's panel with its `universe` set, and each year's names. Years in `known` stay as they are."""
    start, tickers = pd.Timestamp(spec.history_start), _readable(spec, market)
    panel_over = partial(market.panel_over, benchmark=spec.benchmark, tickers=tickers)
    days = market.days[market.days >= start]
    universes = choose_universes(spec.universe, days, panel_over, market.listing, known)
    held = tickers.intersection([*universes["ticker"], *spec.named_tickers])
    # Short of half, one panel that all the specs share is smaller than one for each.
    if len(universes) and len(held) < len(tickers) / 2 and _needs_only_its_names(spec):
        tickers = held
    panel = market.panel(spec.benchmark, tickers).since(start)
    return replace(panel, universe=universe_mask(spec.universe, panel, market.listing, universes)), universes


def _readable(spec: Spec, market: Market) -> frozenset[str]:
    """The tickers that the spec could hold or read. Any other would only cost memory."""
    counts, membership = market.bar_counts, market.settled.membership
    wanted = counts.index.isin(spec.named_tickers)
    if spec.universe.tickers:
        return frozenset(counts.index[wanted])
    reads_any = _has_own_feature(spec)
    has_returns = counts >= 2
    if membership is not None:
        wanted |= counts.index.isin(membership["ticker"]) | (reads_any & has_returns)
    elif not spec.universe.top:
        wanted[:] = True
    else:
        wanted |= has_returns if reads_any or not spec.benchmark else counts >= RECENT
    return frozenset(counts.index[wanted])


def _has_own_feature(spec: Spec) -> bool:
    """A user's own feature may read any ticker."""
    of_forecasters = (name for entry in spec.forecasters.values() for name in entry.features or ())
    return any(":" in name for name in [*spec.features, *of_forecasters])


def _needs_only_its_names(spec: Spec) -> bool:
    """Whether no result depends on the names outside its universes.

    Which names those are is learned year by year, so the user's own code must not see it. Without a
    benchmark, the market is the mean of all members.
    """
    own_kinds = any(":" in kind for kind in [spec.label.kind, *(book.rule for book in spec.books.values())])
    return bool(spec.benchmark) and not (own_kinds or _has_own_feature(spec))
