"""The tail-risk challenger applied to books: sets of weights that are held on every day of the history."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.features.swings import log_swing
from forwardcheck.forecasters import tails
from forwardcheck.market.panel import YEAR, Panel
from forwardcheck.portfolio.history import held_prices

# A book's history reaches back until more than this share of its names, or of its weight, had no price.
MOST_UNLISTED = 0.0501
NUDGE = 1e-6  # of a weight
TAIL = 0.01  # of the value at risk that is backtested


@dataclass(frozen=True)
class Moves:
    """Days x holdings."""

    returns: pd.DataFrame  # NaN before the first price; nothing through a halt, and then the whole gap
    swings: pd.DataFrame  # NaN without a usable bar

    @classmethod
    def of(cls, panel: Panel, tickers: list[str]) -> Self:
        returns = held_prices(panel)[tickers].pct_change()
        swings = np.exp(log_swing(panel, span=1)[tickers])
        return cls(returns, swings.where(panel.tradable[tickers] & returns.notna()))


@dataclass(frozen=True)
class Forecast:
    """Shares of the book's value, with losses negative. NaN where nothing could be measured."""

    volatility: float = math.nan  # over the next 21 days, annualised
    next_day_volatility: float = math.nan  # annualised too
    var: float = math.nan  # the next day's, at 95%
    cvar: float = math.nan
    var_99: float = math.nan
    es_975: float = math.nan

    @classmethod
    def of(cls, book: tails.Challenger) -> Self:
        return cls(
            volatility=volatilities(book).item(),
            next_day_volatility=book.volatility[-1].item() * math.sqrt(YEAR),
            var=book.value_at_risk(0.05)[-1].item(),
            cvar=book.shortfall(0.05)[-1].item(),
            var_99=book.value_at_risk(TAIL)[-1].item(),
            es_975=book.shortfall(0.025)[-1].item(),
        )


@np.errstate(invalid="ignore")
def of_books(moves: Moves, weights: Floats) -> tails.Challenger:
    """`weights` is holdings x books. A holding that is not listed yet moves as the others do on average."""
    sizes, held = np.abs(weights), (weights != 0).astype(float)
    listed = moves.returns.notna().to_numpy(float)
    returns = moves.returns.fillna(0).to_numpy()
    swings = moves.swings.ffill().fillna(0).to_numpy() * listed

    listed_size = listed @ sizes
    average_return = returns @ sizes / listed_size
    book_returns = returns @ weights + (1 - listed) @ weights * average_return
    book_swings = swings @ sizes / listed_size

    listed_share = np.minimum(listed_size / sizes.sum(axis=0), listed @ held / held.sum(axis=0))
    any_traded = moves.swings.notna().to_numpy(float) @ held > 0
    known = any_traded & (listed_share >= 1 - MOST_UNLISTED)
    return tails.challenger(
        np.where(known, book_returns, np.nan), np.where(known, book_swings, np.nan), fell=average_return < 0
    )


def of_holdings(moves: Moves) -> tails.Challenger:
    """Each holding alone. A day without a bar leaves its forecast as it was."""
    return tails.challenger(moves.returns.where(moves.swings.notna()).to_numpy(), moves.swings.to_numpy())


def volatilities(outlook: tails.Challenger) -> Floats:
    """Each series' latest forecast for the next 21 days, annualised."""
    return np.asarray(outlook.month_volatility[-1] * math.sqrt(YEAR))


@np.errstate(invalid="ignore")
def risk_shares(moves: Moves, weights: Floats) -> Floats:
    """Euler's: by how many percent the forecast volatility grows when a holding grows by one percent."""
    nudged = weights[:, None] + np.diag(weights * NUDGE)
    as_held, *after_nudge = volatilities(of_books(moves, np.column_stack([weights, nudged])))
    growth = np.array(after_nudge) - as_held
    return np.asarray(growth / growth.sum())
