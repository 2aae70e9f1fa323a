"""What today's weights would have done on past returns. Weights are never rescaled here."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from forwardcheck.arrays import Floats
from forwardcheck.books import measures

EPISODES = 5


def effective_bets(weights: Floats, covariance: Floats) -> float:
    """Meucci's: the exponential entropy of the variance's shares among principal components."""
    variances, components = np.linalg.eigh(covariance)
    parts = (weights @ components) ** 2 * variances
    shares = parts[parts > 0] / parts[parts > 0].sum()
    return float(np.exp(-shares @ np.log(shares)))


@dataclass(frozen=True)
class Trailing:
    """The book over the last year. NaN where nothing could be measured."""

    realised_volatility: float = math.nan
    effective_bets: float = math.nan
    diversification_ratio: float = math.nan
    average_correlation: float = math.nan
    beta: float = math.nan
    max_drawdown: float = math.nan


def trailing(weights: Floats, returns: pd.DataFrame, market: pd.Series) -> Trailing:
    """`returns` has no gaps."""
    if returns.empty:
        return Trailing()
    daily = returns.to_numpy() @ weights
    undiversified = float(np.abs(weights) @ returns.std().to_numpy())
    pairs = np.triu_indices(len(weights), 1)
    return Trailing(
        realised_volatility=measures.volatility(daily),
        effective_bets=effective_bets(weights, returns.cov().to_numpy()),
        diversification_ratio=measures.ratio(undiversified, float(daily.std(ddof=1))),
        average_correlation=measures.mean(returns.corr().to_numpy()[pairs]),
        beta=measures.beta(daily, market.reindex(returns.index).to_numpy()),
        max_drawdown=measures.max_drawdown(daily),
    )


def clustered_correlation(returns: pd.DataFrame) -> pd.DataFrame:
    """Ordered so that holdings which move together are neighbours."""
    correlation = returns.corr()
    if len(correlation) < 3:
        return correlation
    distances = np.sqrt((1 - correlation.to_numpy()[np.triu_indices(len(correlation), 1)]).clip(0) / 2)
    order = hierarchy.leaves_list(hierarchy.linkage(distances, "average", optimal_ordering=True))
    return correlation.iloc[order, order]


def worst_episodes(level: pd.Series) -> pd.DataFrame:
    """The deepest falls from a record high to the lowest close before the next one."""
    level = level.dropna()
    fall = level / level.cummax() - 1
    spells = fall.groupby((fall == 0).cumsum())
    falls = pd.DataFrame({"first": spells.idxmax(), "last": spells.idxmin(), "market": spells.min()})
    return falls[falls["market"] < 0].nsmallest(EPISODES, "market").reset_index(drop=True)


def replay(weights: pd.Series, close: pd.DataFrame, episodes: pd.DataFrame) -> pd.DataFrame:
    """Bought at each episode's start and held. `uncovered` is the weight that has no prices for it."""
    prices = close.reindex(columns=weights.index)
    moves = (
        prices.loc[episodes["last"]].set_axis(episodes.index) / prices.loc[episodes["first"]].to_numpy() - 1
    )
    earned = (moves * weights).sum(axis=1, min_count=1)
    return episodes.assign(portfolio=earned, uncovered=(moves.isna() * weights.abs()).sum(axis=1))
