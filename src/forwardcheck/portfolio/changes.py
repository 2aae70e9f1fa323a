"""From the held book to a proposed one: the trades, and what each does to the risk."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from forwardcheck.market.panel import Panel
from forwardcheck.portfolio import outlook
from forwardcheck.portfolio.exposures import base_value
from forwardcheck.portfolio.holdings import CASH
from forwardcheck.portfolio.measured import Book

LEAST_TRADE = 1e-9  # of the book; anything less is rounding


def compare(held: Book, proposed: Book, panel: Panel) -> dict[str, Any]:
    """The trades' own effects and their `interaction` add up to the `change`."""
    before, after = _figures(held), _figures(proposed)
    change = {name: after[name] - before[name] for name in before}
    table = trades(held.table, proposed.table)
    moves = outlook.Moves.of(panel, list(held.weights.index.union(proposed.weights.index)))
    table = table.join(effects(moves, held.weights, table["trade"]))
    table = table.sort_values("volatility_change", key=np.abs, ascending=False)
    return {
        "change": change,
        "interaction": {
            name: change[name] - table[f"{name}_change"].sum() for name in ("volatility", "var_99")
        },
        "trades": table.rename_axis("ticker").reset_index(),
    }


def _figures(book: Book) -> dict[str, float]:
    """Selling everything takes the risk to nothing, although cash leaves nothing to measure."""
    figures = asdict(book.forecast)
    return dict.fromkeys(figures, 0.0) if (book.table.index == CASH).all() else figures


def trades(held: pd.DataFrame, proposed: pd.DataFrame) -> pd.DataFrame:
    """Both tables have `weight` and `value` by ticker. A `trade` is a share of the held book."""
    tickers = held.index.union(proposed.index, sort=False).drop(CASH, errors="ignore")
    before, after = (table[["weight", "value"]].reindex(tickers, fill_value=0) for table in (held, proposed))
    trade, base = after["weight"] - before["weight"], base_value(held)
    if base and base_value(proposed):
        # New money shrinks every other weight, and that is no trade. Nor is the same book at another size.
        by_value = (after["value"] - before["value"]) / base
        trade = min(by_value, trade, key=lambda each: each.abs().sum())
    value = trade * (base or np.nan)
    table = pd.DataFrame(
        {"weight": before["weight"], "proposed_weight": after["weight"], "trade": trade, "value": value}
    )
    return table[(trade.abs() > LEAST_TRADE) | trade.isna()]


def effects(moves: outlook.Moves, weights: pd.Series, traded: pd.Series) -> pd.DataFrame:
    """What each trade would change if it alone were made, against cash. `moves` has all that is measured."""
    tickers = moves.returns.columns
    traded = traded[traded.index.isin(tickers)].dropna()
    now = weights.reindex(tickers).fillna(0).to_numpy()
    one_at_a_time = (tickers.to_numpy()[:, None] == traded.index.to_numpy()) * traded.to_numpy()
    books = np.column_stack([now, now[:, None] + one_at_a_time])
    books[np.abs(books) <= LEAST_TRADE] = 0
    seen = outlook.of_books(moves, books)
    figures = pd.DataFrame(
        {
            "volatility_change": outlook.volatilities(seen),
            "var_99_change": seen.value_at_risk(outlook.TAIL)[-1],
        }
    )
    figures.loc[~books.any(axis=0)] = 0.0  # all in cash
    return (figures.iloc[1:] - figures.iloc[0]).set_axis(traded.index)
