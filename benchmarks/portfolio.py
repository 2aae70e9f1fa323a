"""Risk forecasts of random books, before the cutoff: python -m benchmarks.portfolio SOURCE [SEED]"""

import sys

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from forwardcheck.arrays import Floats
from forwardcheck.evaluation.losses import pinball, qlike
from forwardcheck.forecasters import tails
from forwardcheck.market.panel import YEAR, Panel
from forwardcheck.pipeline.bars import market_to_cutoff
from forwardcheck.portfolio.outlook import TAIL, Moves, of_books
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import load_spec

BOOKS, NAMES, MONTH = 100, 20, 21
FIRST, LAST = "2018-01-01", "2024-05-30"  # the last day whose 21 days end by the cutoff
SHORTS = {"long": 0, "long-short": 10, "short": 20}


def candidates(panel: Panel) -> list[str]:
    """Members on the first day that have a price from a year before it to the cutoff."""
    first = panel.days.searchsorted(FIRST)
    priced = panel.last_close.iloc[first - YEAR :].notna().all()
    return list(panel.tickers[panel.member.iloc[first] & priced])


def random_books(names: int, shorts: int, random: np.random.Generator) -> Floats:
    """Names x books, at equal sizes."""
    weights = np.zeros((names, BOOKS))
    weights[:NAMES] = 1 / NAMES
    weights[:shorts] *= -1
    return random.permuted(weights, axis=0)


def shrunk_variance(returns: Floats, weights: Floats) -> Floats:
    """The first release's: each 252 days' covariance, with correlations shrunk by Ledoit and Wolf."""
    windows = sliding_window_view(returns, YEAR, axis=0)  # days x names x window
    deviations = windows.std(axis=2)
    standard = (windows - windows.mean(axis=2, keepdims=True)) / deviations[..., None]
    correlation = standard @ standard.swapaxes(1, 2) / YEAR
    squares = (correlation**2).sum(axis=(1, 2))
    noise = (((standard**2).sum(axis=1) ** 2).mean(axis=1) - squares) / YEAR
    shrinkage = np.minimum(noise / (squares - len(weights)), 1)
    exposures = weights * deviations
    unshrunk = np.einsum("di,dij,dj->d", exposures, correlation, exposures)
    return ((1 - shrinkage) * unshrunk + shrinkage * (exposures**2).sum(axis=1)) * YEAR / (YEAR - 1)


def compare(kind: str, moves: Moves, weights: Floats) -> None:
    scored = moves.returns.index.slice_indexer(FIRST, LAST)
    book = of_books(moves, weights)
    returns = pd.DataFrame(book.returns)
    next_day = returns.shift(-1).to_numpy()[scored]
    next_month = (returns**2).rolling(MONTH).mean().shift(-MONTH).to_numpy()[scored]
    past = moves.returns.fillna(0).to_numpy()[scored.start - YEAR + 1 : scored.stop]
    released = np.column_stack([shrunk_variance(past[:, each != 0], each[each != 0]) for each in weights.T])
    riskmetrics = tails.riskmetrics(book.returns)
    recipes = {
        "the last 252 days": (tails.historical(book.returns), released),
        "RiskMetrics": (riskmetrics, riskmetrics.volatility[scored] ** 2),
        "this model": (book, book.month_volatility[scored] ** 2),
    }
    for name, (recipe, variance) in recipes.items():
        value_at_risk = recipe.value_at_risk(TAIL)[scored]
        breaches = pd.DataFrame(next_day < value_at_risk)
        print(
            f"| {kind} | {name} | {breaches.mean(axis=None):.2%} "
            f"| {breaches.rolling(MONTH).sum().max().mean():.1f} "
            f"| {pinball(next_day, value_at_risk, TAIL).mean() * 1e4:.2f} "
            f"| {qlike(next_month, variance).mean():.3f} |"
        )


if __name__ == "__main__":
    spec = load_spec("risk-class")
    panel = market_to_cutoff(spec, load_settings(source=sys.argv[1])).panel(spec.benchmark)
    moves = Moves.of(panel, candidates(panel))
    random = np.random.default_rng(int(sys.argv[2]) if sys.argv[2:] else 0)
    print("| books | recipe | breaches | most in 21 days | pinball, bp | QLIKE |\n|---|---|--:|--:|--:|--:|")
    for kind, shorts in SHORTS.items():
        compare(kind, moves, random_books(moves.returns.shape[1], shorts, random))
