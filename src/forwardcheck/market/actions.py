"""Total-return and as-traded prices from a vendor's dividends and splits."""

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError

ACTIONS = ["dividend", "split", "as_traded"]
PLAIN_TO_SEE = np.log(1.4)  # a split this large shows whether the prices still hold it
ORDINARY_MOVE = 0.1
CARRIED = 5  # days in a row with one action, which no company has
ACCRUAL = 0.001  # of the price: a fund may pay less than this every day


def apply_actions(bars: pd.DataFrame) -> pd.DataFrame:
    """Replaces ACTIONS by `adj_close`, `adj_volume` and `traded_close`, where the vendor gave none.

    `as_traded` is the vendor's custom: 1 if it leaves splits in its prices, 0 if it takes them out,
    NaN if unknown. Factors accumulate forward, so no return depends on a later row.
    """
    if not {"dividend", "split"} & set(bars):
        return bars
    table = bars.reindex(columns=["ticker", "date", "close", *ACTIONS])
    days = table.groupby(["ticker", "date"])
    day, row_to_day = days.max(), days.ngroup().to_numpy()  # a duplicated row's action counts once
    ticker = day.index.codes[0]
    close = day["close"].where(day["close"] > 0).groupby(ticker).ffill()
    split = day["split"].where(day["split"] > 0, 1.0)
    move = np.log(day["close"].where(day["close"] > 0) / close.groupby(ticker).shift())
    visible = (np.log(split).abs() > PLAIN_TO_SEE) & move.notna()
    _require_right_way_up(split[visible], move[visible])
    in_prices = ((move + np.log(split)).abs() < move.abs()).where(visible, day["as_traded"] == 1)
    shares = split.where(in_prices, 1.0).groupby(ticker).cumprod()
    reinvested = (1 + day["dividend"] / close).fillna(1.0).groupby(ticker).cumprod()
    taken_out = split.mask(in_prices, 1.0)
    later_splits = taken_out[::-1].groupby(ticker[::-1]).cumprod()[::-1] / taken_out

    def scaled(column: str, factor: pd.Series) -> pd.Series:
        return bars[column] * factor.to_numpy()[row_to_day]

    derived = {
        "adj_close": scaled("close", shares * reinvested),
        "adj_volume": scaled("volume", 1 / shares),
        "traded_close": scaled("close", later_splits.where(day["as_traded"].notna())),
    }
    for name, values in derived.items():
        if name in bars:
            derived[name] = bars[name].where(
                bars[name].notna().groupby(bars["ticker"]).transform("any"), values
            )
    return bars.drop(columns=ACTIONS, errors="ignore").assign(**derived)


def _require_right_way_up(split: pd.Series, move: pd.Series) -> None:
    """One such day may be a real move. Most of them are a vendor that gives old shares per new one."""
    inverted = (move - np.log(split)).abs() < ORDINARY_MOVE
    if inverted.mean() > 0.5:
        who, when = inverted.idxmax()
        raise InputError(
            f"{who} has a split of {split[who, when]:g} on {when:%Y-%m-%d}, and its price moves "
            "the other way. Give each split as new shares per old one: 4 for 4-for-1."
        )


def require_single_days(bars: pd.DataFrame) -> None:
    """A cumulative factor, or a last dividend carried forward, would be paid again each day."""
    for name in bars.columns.intersection(["dividend", "split"]):
        real = bars[name] > ACCRUAL * bars["close"] if name == "dividend" else ~bars[name].isin([0, 1])
        actions = bars[name].where(real).groupby([bars["ticker"], bars["date"]]).max()
        same = actions == actions.groupby(level="ticker").shift()
        carried = same.rolling(CARRIED - 1).sum() == CARRIED - 1
        if carried.any():
            who, when = carried.idxmax()
            raise InputError(
                f"{who} has a {name} of {actions[who, when]:g} on each of {CARRIED} days to {when:%Y-%m-%d}. "
                f"Give each {name} on its ex-date only, or remove that column and give adj_close."
            )
