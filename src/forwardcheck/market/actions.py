"""Total-return and as-traded prices from a vendor's dividends and splits."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers
from forwardcheck.errors import InputError
from forwardcheck.market.readings import STATED, cross_check
from forwardcheck.market.stored import keys_of

ACTIONS = ["dividend", "split", "as_traded"]
PLAIN_TO_SEE = np.log(1.4)  # a split this large shows whether the prices still hold it
CLEARLY = 3  # times smaller must a move become for the prices to overrule the vendor's custom
ORDINARY_MOVE = 0.1
CARRIED = 5  # days in a row with one action, which no company has
ACCRUAL = 0.001  # of the price: a fund may pay less than this every day


def apply_actions(bars: pd.DataFrame) -> pd.DataFrame:
    """Replaces ACTIONS and STATED by adjusted and as-traded columns, and the evidence to check them by.

    `as_traded` is the vendor's custom: 1 if it leaves splits in its prices, 0 if it takes them out,
    NaN if unknown. The vendor's own `adj_close`, `adj_volume` and `traded_close` stand, but for a day
    on which the prices prove another reading. Factors accumulate forward, so no return depends on a
    later row.
    """
    if not {"dividend", "split", *STATED} & set(bars):
        return bars
    day, row_to_day = _one_row_a_day(bars)
    ticker = day["name"]
    split = day["split"].where(day["split"] > 0, 1.0)
    in_prices = _is_in_prices(split, _log_move(day), day["as_traded"])
    shares = split.where(in_prices, 1.0).groupby(ticker).cumprod()
    dividend_yield = day["dividend"] / day["close"].groupby(ticker).ffill()
    reinvested = (1 + dividend_yield).fillna(1.0).groupby(ticker).cumprod()
    taken_out = split.mask(in_prices, 1.0)
    later_splits = taken_out[::-1].groupby(ticker[::-1]).cumprod()[::-1] / taken_out
    checked = cross_check(day.assign(listed=shares * reinvested, split=split))
    if not {"dividend", "split"} & set(bars) and checked["rival"].isna().all():
        return bars.drop(columns=STATED, errors="ignore")

    def by_row(values: pd.Series) -> np.ndarray:
        return np.asarray(values.to_numpy()[row_to_day])

    def given_or(name: str, derived: pd.Series) -> pd.Series:
        if name not in bars:
            return derived
        names = by_row(ticker)
        has_any = np.bincount(names, bars[name].notna()) > 0
        return bars[name].where(has_any[names], derived)

    adj_close = given_or("adj_close", bars["close"] * by_row(shares * reinvested))
    adj_volume = given_or("adj_volume", bars["volume"] * by_row(1 / (shares * checked["shares"])))
    traded_close = given_or(
        "traded_close", bars["close"] * by_row(later_splits.where(day["as_traded"].notna()))
    )
    return bars.drop(columns=[*ACTIONS, *STATED], errors="ignore").assign(
        adj_close=adj_close * by_row(checked["correction"]),
        adj_volume=adj_volume,
        traded_close=traded_close,
        listed_split=given_or("listed_split", pd.Series(by_row(split.where(split != 1)), bars.index)),
        rival=by_row(checked["rival"]),
    )


def _one_row_a_day(bars: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """The bars by ticker and date, and each bar's row among them. A duplicated row's action counts once."""
    [(name, key)] = keys_of(bars)
    _, first, row_to_day = np.unique(key, return_index=True, return_inverse=True)
    numbers = bars.reindex(columns=["open", "close", "adj_close", *ACTIONS, *STATED]).astype(float)
    if len(first) < len(bars):
        day = numbers.groupby(row_to_day).max()
    else:
        day = numbers.take(first) if (np.diff(first) < 0).any() else numbers
    day = day.reset_index(drop=True).assign(name=name[first], date=bars["date"].to_numpy()[first], row=first)
    return day.assign(close=day["close"].where(day["close"] > 0)), row_to_day


def _log_move(day: pd.DataFrame) -> pd.Series:
    last_close = day["close"].groupby(day["name"]).ffill().groupby(day["name"]).shift()
    return np.log(day["close"] / last_close)


def _is_in_prices(split: pd.Series, move: pd.Series, as_traded: pd.Series) -> pd.Series:
    """Whether each day's split still shows in the prices. A real move on the day must not decide it."""
    if_in, if_out = (move + np.log(split)).abs(), move.abs()
    visible = np.log(split).abs() > PLAIN_TO_SEE
    clear = (if_in * CLEARLY < if_out) | (if_out * CLEARLY < if_in)
    by_prices = visible & (clear | as_traded.isna())
    return (if_in < if_out).where(by_prices, as_traded == 1)


def require_sound_actions(bars: pd.DataFrame) -> None:
    """Refuses a column of dividends or splits that means something else than its heading says."""
    if not {"dividend", "split"} & set(bars):
        return
    day, _ = _one_row_a_day(bars)
    real = {
        "dividend": day["dividend"] > ACCRUAL * day["close"],
        "split": (day["split"] > 0) & (day["split"] != 1),
    }
    for name, is_real in real.items():
        _require_single_days(day[is_real], name, bars["ticker"])
    visible = np.log(day["split"].where(real["split"])).abs() > PLAIN_TO_SEE
    if visible.any():
        _require_right_way_up(day.assign(move=_log_move(day))[visible].dropna(subset="move"), bars["ticker"])


def _require_right_way_up(splits: pd.DataFrame, tickers: pd.Series) -> None:
    """One such day may be a real move. Most of them are a vendor that gives old shares per new one."""
    inverted = (splits["move"] - np.log(splits["split"])).abs() < ORDINARY_MOVE
    if inverted.mean() > 0.5:
        first = splits[inverted].iloc[0]
        raise InputError(
            f"{tickers.iloc[first['row']]} has a split of {first['split']:g} on {first['date']:%Y-%m-%d}, "
            "and its price moves the other way. Give each split as new shares per old one: 4 for 4-for-1."
        )


def _require_single_days(actions: pd.DataFrame, name: str, tickers: pd.Series) -> None:
    """A cumulative factor, or a last dividend carried forward, would be paid again each day."""
    next_day = actions.index.to_series().diff() == 1
    same = next_day & (actions[["name", name]].diff() == 0).all(axis=1)
    carried = same.rolling(CARRIED - 1).sum() == CARRIED - 1
    if carried.any():
        last = actions[carried].iloc[0]
        raise InputError(
            f"{tickers.iloc[last['row']]} has a {name} of {last[name]:g} on each of {CARRIED} days to "
            f"{last['date']:%Y-%m-%d}. Give each {name} on its ex-date only, or remove that column and give "
            "adj_close."
        )
