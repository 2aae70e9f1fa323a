"""The part of a market that one spec studies."""

from dataclasses import replace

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
    panel = market.panel(spec.benchmark, _readable(spec, market)).since(pd.Timestamp(spec.history_start))
    universes = choose_universes(spec.universe, panel, market.listing, known)
    return replace(panel, universe=universe_mask(spec.universe, panel, market.listing, universes)), universes


def _readable(spec: Spec, market: Market) -> frozenset[str]:
    """The tickers that the spec could hold or read. Any other would only cost memory."""
    counts, membership = market.bar_counts, market.settled.membership
    wanted = counts.index.isin(spec.named_tickers)
    if spec.universe.tickers:
        return frozenset(counts.index[wanted])
    features = [
        *spec.features,
        *(name for entry in spec.forecasters.values() for name in entry.features or ()),
    ]
    reads_any = any(":" in name for name in features)  # as a user's own feature may
    has_returns = counts >= 2
    if membership is not None:
        wanted |= counts.index.isin(membership["ticker"]) | (reads_any & has_returns)
    elif not spec.universe.top:
        wanted[:] = True
    else:
        wanted |= has_returns if reads_any or not spec.benchmark else counts >= RECENT
    return frozenset(counts.index[wanted])
