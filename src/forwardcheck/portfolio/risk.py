"""What today's weights would have done on past returns. Weights are never rescaled here."""

import math
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from sklearn.covariance import ledoit_wolf

from forwardcheck.arrays import Floats
from forwardcheck.books import measures
from forwardcheck.market.panel import YEAR

EPISODES = 5


def shrunk_covariance(returns: pd.DataFrame) -> tuple[Floats, float]:
    """Annualised, with the shrinkage. Only correlations shrink, or a bond fund would gain stocks' risk."""
    deviation = returns.std().to_numpy()
    correlation, shrinkage = ledoit_wolf((returns / returns.std(ddof=0)).to_numpy())
    return correlation * np.outer(deviation, deviation) * YEAR, float(shrinkage)


def effective_bets(weights: Floats, covariance: Floats) -> float:
    """Meucci's: the exponential entropy of the variance's shares among principal components."""
    variances, components = np.linalg.eigh(covariance)
    parts = (weights @ components) ** 2 * variances
    shares = parts[parts > 0] / parts[parts > 0].sum()
    return float(np.exp(-shares @ np.log(shares)))


@dataclass(frozen=True)
class Figures:
    """NaN where nothing could be measured. Losses are negative."""

    volatility: float = math.nan
    realised_volatility: float = math.nan
    shrinkage: float = math.nan
    effective_bets: float = math.nan
    diversification_ratio: float = math.nan
    average_correlation: float = math.nan
    beta: float = math.nan
    var: float = math.nan
    cvar: float = math.nan
    max_drawdown: float = math.nan


def measure(
    weights: pd.Series, returns: pd.DataFrame, market: pd.Series
) -> tuple[dict[str, float], pd.DataFrame]:
    """The portfolio's figures, and each holding's `volatility` and `risk_share`. `returns` has no gaps."""
    each = pd.DataFrame(math.nan, weights.index, ["volatility", "risk_share"])
    if returns.empty:
        return asdict(Figures()), each
    w, (covariance, shrinkage) = weights.to_numpy(), shrunk_covariance(returns)
    contributions, own = w * (covariance @ w), np.sqrt(np.diag(covariance))
    daily = returns.to_numpy() @ w
    worst, tail = np.sort(daily), measures.TAIL * len(daily)
    # The day on the tail's edge counts in part, so that the tail is exactly 5% of the days.
    in_tail = (tail - np.arange(len(daily))).clip(0, 1)
    figures = Figures(
        volatility=math.sqrt(contributions.sum()),
        realised_volatility=measures.volatility(daily),
        shrinkage=shrinkage,
        # Shrinking makes holdings look more independent than they were, so these three go without it.
        effective_bets=effective_bets(w, returns.cov().to_numpy()),
        diversification_ratio=measures.ratio(float(np.abs(w) @ own), measures.volatility(daily)),
        average_correlation=measures.mean(returns.corr().to_numpy()[np.triu_indices(len(w), 1)]),
        beta=measures.beta(daily, market.reindex(returns.index).to_numpy()),
        var=float(worst[int(tail)]),
        cvar=float(worst @ in_tail / tail),
        max_drawdown=measures.max_drawdown(daily),
    )
    return asdict(figures), each.assign(volatility=own, risk_share=contributions / contributions.sum())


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
