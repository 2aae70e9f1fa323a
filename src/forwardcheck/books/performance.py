"""The metrics table of a spec's books."""

import math
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.books import measures
from forwardcheck.books.grades import GRADES, grade_ranks
from forwardcheck.books.regimes import REGIMES, earning_regime, market_returns, stress_episodes
from forwardcheck.books.simulator import BASIS_POINT
from forwardcheck.market.panel import Panel
from forwardcheck.specs.book_ids import MATCHED, equal_weight_id, fill_of, is_tradable
from forwardcheck.specs.schema import Spec

Daily = Mapping[str, Floats]

METRIC_TYPES = dict.fromkeys(["subject", "scope", "metric"], "str") | dict.fromkeys(
    ["value", "low", "high"], "float64"
)
OF_RETURNS = (
    measures.total_return,
    measures.summed_return,
    measures.cagr,
    measures.volatility,
    measures.sharpe,
    measures.sortino,
    measures.calmar,
    measures.max_drawdown,
    measures.cvar,
    measures.probabilistic_sharpe,
)
EXIT_LOSS = 0.3  # what a holder may lose where the price of an exit is only assumed
Z_95 = NormalDist().inv_cdf(0.975)


def book_metrics(spec: Spec, panel: Panel, books: pd.DataFrame, by_grade: bool = True) -> pd.DataFrame:
    """Every statistic of every book: on all days, by regime and grade, and without its best episode."""
    books = books.assign(grade=grade_ranks(books))
    days = pd.DatetimeIndex(books["date"].unique()).sort_values()
    daily = {
        book: {column: values.to_numpy(float) for column, values in rows.sort_index().items()}
        for book, rows in books.set_index("date").select_dtypes("number").groupby(books["book"].to_numpy())
    }
    regime, market = earning_regime(spec, panel), market_returns(panel).loc[days].to_numpy()
    episodes = stress_episodes(regime).loc[days].to_numpy()
    scopes = {"all": np.ones(len(days), bool)} | {
        name: (regime.loc[days] == name).to_numpy() for name in REGIMES
    }
    rows = []
    for book in daily:
        spared = ~_best_episode(book.removesuffix(MATCHED), daily, episodes)
        ranks = daily[book]["grade"]
        grades = {name: ranks == rank for rank, name in enumerate(GRADES) if by_grade and rank in ranks}
        for scope, chosen in (scopes | {"without_best_episode": spared} | grades).items():
            own = _on(daily[book], chosen)
            values = _statistics(own, market[chosen]) | {"tradable": float(is_tradable(book))}
            values |= _assumed_exits(daily[book], chosen)
            if book + MATCHED in daily:
                values |= _against_matched(own, _on(daily[book + MATCHED], chosen))
            margins = {
                "sharpe": Z_95 * measures.sharpe_error(own["return"]),
                "gross_sharpe": Z_95 * measures.sharpe_error(own["gross_return"]),
            }
            for metric, value in values.items():
                margin = margins.get(metric, math.nan)
                rows.append((book, scope, metric, value, value - margin, value + margin))
    return pd.DataFrame(rows, columns=list(METRIC_TYPES)).astype(METRIC_TYPES)


def _on(daily: Daily, chosen: Mask) -> Daily:
    return {column: values[chosen] for column, values in daily.items()}


def _best_episode(book: str, daily: Mapping[str, Daily], episodes: Integers) -> Mask:
    """The days of the episode in which a book gained most on equal weight, or a yardstick on cash."""
    gain = daily[book]["return"]
    if book + MATCHED in daily:
        gain = gain - daily[equal_weight_id(fill_of(book))]["return"]
    best = max(
        np.unique(episodes[episodes > 0]), key=lambda number: gain[episodes == number].sum(), default=-1
    )
    return np.asarray(episodes == best)


def _statistics(daily: Daily, market: Floats) -> dict[str, float]:
    values = {"days": float(len(market))}
    for prefix in ("", "gross_"):
        returns = daily[f"{prefix}return"]
        values |= {prefix + measure.__name__: measure(returns) for measure in OF_RETURNS}
        values[f"{prefix}beta"] = measures.beta(returns, market)
    return values | {
        "exposure": measures.mean(daily["exposure"]),
        "short_exposure": measures.mean(daily["short_exposure"]),
        "turnover": measures.mean(daily["turnover"]),
        "fills": daily["fills"].sum(),
        "cost": daily["cost"].sum(),
        "borrow_cost": daily["borrow_cost"].sum(),
        "fallback_share": measures.ratio(daily["fallback_fills"].sum(), daily["fills"].sum()),
        "break_even_bps": _break_even(daily),
    }


def _against_matched(own: Daily, matched: Daily) -> dict[str, float]:
    extra = {column: own[column] - matched[column] for column in own}
    return {
        "return_over_matched": measures.summed_return(extra["return"]),
        "break_even_matched_bps": _break_even(extra),
    }


def _break_even(daily: Daily) -> float:
    before_trading_costs = daily["gross_return"] - daily["borrow_cost"]
    return measures.ratio(before_trading_costs.sum(), daily["turnover"].sum()) / BASIS_POINT


def _assumed_exits(daily: Daily, chosen: Mask) -> dict[str, float]:
    """Positions closed at an assumed price. Those that are still stuck count on the book's last day."""
    last_day = np.arange(len(chosen)) == len(chosen) - 1
    count = daily["assumed_exits"] + daily["stuck"] * last_day
    share = daily["assumed_exit_share"] + daily["stuck_share"] * last_day
    stressed = (1 + daily["return"]) * (1 - EXIT_LOSS * share) - 1
    return {
        "assumed_exits": count[chosen].sum(),
        "stressed_total_return": measures.total_return(stressed[chosen]),
    }
