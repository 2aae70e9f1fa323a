"""The part of a market that one spec studies."""

from dataclasses import replace

import pandas as pd

from forwardcheck.market.market import Market
from forwardcheck.market.panel import Panel
from forwardcheck.market.universe import choose_universes, universe_mask
from forwardcheck.specs.schema import Spec


def studied_panel(
    spec: Spec, market: Market, known: pd.DataFrame | None = None
) -> tuple[Panel, pd.DataFrame]:
    """The spec's panel with its `universe` set, and each year's names. Years in `known` stay as they are."""
    panel = market.panel(spec.benchmark).since(pd.Timestamp(spec.history_start))
    if spec.universe.tickers:
        panel = panel.only(spec.universe.tickers)
    universes = choose_universes(spec.universe, panel, market.listing, known)
    return replace(panel, universe=universe_mask(spec.universe, panel, market.listing, universes)), universes
