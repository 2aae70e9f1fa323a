"""Small markets and forecasts for the tests of books and claims."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forwardcheck.books import latest_targets
from forwardcheck.market.findings import FINDING_TYPES
from forwardcheck.market.panel import build_panel
from forwardcheck.specs.schema import Spec

CLASSES = ["low", "medium", "high"]
FILLS = ["same_close", "next_open", "next_close"]
FREE = {"per_share": 0, "fallback_bps": 0}
GATE = {"rule": "gate", "fills": FILLS}
ALL_BOOKS = {
    "gate": GATE,
    "overlay": GATE | {"halve_on": "medium", "min_dollar_volume": 5e5},
    "calm": {"rule": "hold_class", "hold": "low", "fills": FILLS, "max_weight": 0.3},
}


def make_spec(books=None, **parts):
    return Spec.model_validate(
        {
            "name": "test",
            "cutoff": "2030-01-01",
            "gate_quantile": 0.95,
            "label": {"kind": "forward_volatility", "horizon": 2, "classes": CLASSES},
            "forecasters": {"model": {"kind": "forest"}, "rule": {"kind": "base_rate", "baseline": True}},
            "books": {"gate": GATE} if books is None else books,
            "costs": FREE,
        }
        | parts
    )


def make_panel(close, findings=(), start="2024-01-02", **columns):
    """Prices by ticker, NaN for no bar. A finding is (day number, ticker, check, action, scope, value)."""
    close = pd.DataFrame(close, dtype=float)
    days = pd.bdate_range(start, periods=len(close), unit="us", name="date")
    frames = dict.fromkeys(["open", "high", "low", "close"], close)
    frames |= {"volume": close * 0 + 1e4, "dollar_volume": close * 0 + 1e6, "traded_close": close * np.nan}
    frames |= {name: pd.DataFrame(values, dtype=float) for name, values in columns.items()}
    bars = pd.DataFrame({name: frame.set_axis(days).stack() for name, frame in frames.items()})
    bars = bars.dropna(subset="close").rename_axis(["date", "ticker"]).reset_index()
    found = pd.DataFrame(
        [(days[day], *rest, "") for day, *rest in findings],
        columns=["date", "ticker", "check", "action", "scope", "value", "detail"],
    )
    return build_panel(bars, days, found.astype(FINDING_TYPES), benchmark="SPY" if "SPY" in close else None)


def make_forecasts(panel, forecaster="model", score=0.0, predicted="low", outcome=None, gate=0.5):
    """A row for each member with a bar. Each argument is one value, or values as days x tickers."""
    day, name = np.nonzero((panel.tradable & panel.member).to_numpy())

    def rows(values):
        return np.broadcast_to(values, panel.close.shape)[day, name]

    return pd.DataFrame(
        {
            "forecaster": forecaster,
            "date": panel.days[day],
            "ticker": panel.tickers[name],
            "score": rows(score),
            "p_high": rows(score),
            "predicted": pd.Categorical(rows(predicted), CLASSES),
            "outcome": pd.Categorical(rows(outcome), CLASSES),
            "gate": gate,
        }
    )


def without(forecasts, panel, *cells):
    """The forecasts without those of each (day number, ticker)."""
    for day, ticker in cells:
        forecasts = forecasts[(forecasts["date"] != panel.days[day]) | (forecasts["ticker"] != ticker)]
    return forecasts


def leaving(panel, day, ticker, frames=("member", "universe")):
    """The panel in which a name has left these frames, from a day number on."""
    stays = panel.member.copy()
    stays.loc[panel.days[day] :, ticker] = False
    return replace(panel, **dict.fromkeys(frames, stays))


def decisions(book, panel, forecasts, modules=()):
    """The weights decided on each forecast day, as days x tickers."""
    spec, days = make_spec({"book": book}), forecasts["date"].drop_duplicates().sort_values()
    targets = pd.concat(
        [latest_targets(spec, panel, forecasts[forecasts["date"] <= day], modules) for day in days]
    )
    weights = targets.pivot(index="date", columns="ticker", values="weight")
    return weights.reindex(index=days, columns=panel.tickers).fillna(0).to_numpy()


def random_market(seed=0, days=90, names=6, halts=0.0):
    """A panel with a benchmark, and the forecasts of `model` and `rule`."""
    random = np.random.default_rng(seed)
    shape, tickers = (days, names + 1), [*(f"A{number:03}" for number in range(names)), "SPY"]
    close = pd.DataFrame(50 * np.exp(random.normal(0, 0.02, shape).cumsum(axis=0)), columns=tickers)
    halted = (random.random(shape) < halts) & (close.columns != "SPY")
    halted[0] = False
    close = close.mask(halted)
    panel = make_panel(
        close,
        open=close * np.exp(random.normal(0, 0.01, shape)),
        traded_close=close.mask(random.random(shape) < 0.3),
        dollar_volume=close * 1e4,
    )
    outcome = random.choice(CLASSES, shape)
    forecasts = [
        make_forecasts(
            panel, name, random.random(shape), random.choice(CLASSES, shape, p=[0.8, 0.1, 0.1]), outcome, 0.8
        )
        for name in ("model", "rule")
    ]
    return panel, pd.concat(forecasts, ignore_index=True)


def one_book(books, book):
    return books[books["book"] == book].set_index("date")
