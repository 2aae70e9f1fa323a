"""Where a vendor states a day's return twice: which reading counts, and which is kept as its rival.

A reading is held as a step, the factor by which it multiplies the move of the plain close. With a close
of 100 and then 90, a dividend of 9 is a step of 1.1, and a stated previous close of 90 one of 1.11.
Each day's readings come from its own row and the one before.
"""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Integers, Mask

STATED = ["previous_close", "pct_change"]  # the change is a percentage or a fraction
AGREES = 0.002  # readings this close are the same, beyond the rounding of their prices
SLIGHT = np.log(1.02)  # a day's own move is too noisy to decide between readings closer than this
PROOF = 0.5  # the margin by which the prices prove a reading
NEW_SHARES = np.log(1.1)  # an exchange's step beyond this is taken for an issue of shares, not for cash
RECORD = 4  # earlier agreements that a stated column needs for each earlier disagreement
SHOWN_UNIT = 3  # agreements, on days that moved, which show what a change column measures


def margin(gap: pd.Series, move: pd.Series, rival: pd.Series) -> pd.Series:
    """How much calmer the day is than under its rival reading, from -1 to 1 of the distance between them.

    `gap` and `move` are the open and close over the last close; `rival` multiplies both. The calmer of
    the two counts, so that a real move during the day does not hide what happened overnight.
    """

    def stir(factor: pd.Series | float) -> pd.Series:
        return np.fmin(np.log(gap * factor).abs(), np.log(move * factor).abs())

    return (stir(rival) - stir(1.0)) / np.log(rival).abs()


def cross_check(day: pd.DataFrame) -> pd.DataFrame:
    """Compares `adj_close`, the `listed` factor of the dividends and splits, and the STATED columns.

    Gives for each row the `correction` to its adjusted close, the `shares` issued that only the
    exchange's previous close shows, and the `rival` reading over the one that counts, if there is one.
    """
    has_adjusted = day["adj_close"].notna().groupby(day["name"]).transform("any")
    basis = (day["adj_close"] / day["close"]).where(has_adjusted, day["listed"])
    now = day.assign(basis=basis, has_adjusted=has_adjusted)[(basis > 0) & day["close"].notna()]
    earlier = ["date", "close", "adj_close", "basis", "listed"]
    before = now[earlier].shift().where(now["name"].diff() == 0)
    move, gap = now["close"] / before["close"], now["open"].where(now["open"] > 0) / before["close"]
    step = now["basis"] / before["basis"]
    rounding = sum(_rounding(each[name]) for each in (now, before) for name in ("close", "adj_close"))
    # Vendors reinvest a dividend at the close before it or at the one after.
    reinvesting = (now["dividend"] / now["close"] * (move * step - 1)).abs().fillna(0)
    tolerance = AGREES + rounding + reinvesting

    lists_actions = now["dividend"].notna() | (now["split"] != 1)
    listed = (now["listed"] / before["listed"]).where(now["has_adjusted"] & lists_actions)
    listed = listed.where(_differ(listed, step, tolerance))
    stated = _stated_step(now, before["close"], step, tolerance)
    rival = (listed.fillna(stated) / step).dropna()

    disputed = rival.index
    size = np.log(rival).abs()
    proven = (size > SLIGHT) & (margin((gap * step)[disputed], (move * step)[disputed], rival) < -PROOF)
    by_exchange = listed[disputed].isna()
    only_word = ~now["has_adjusted"][disputed] & (step[disputed] == 1)
    small_dividend = by_exchange & only_word & (size <= SLIGHT) & (rival > 1)
    # After an absent row, a stated previous close is that row's, and shows no action.
    comparable = ~by_exchange | _is_next_weekday(now["date"][disputed], before["date"][disputed])
    taken = (proven | small_dividend) & comparable

    def accumulated(chosen: pd.Series) -> pd.Series:
        if not chosen.any():
            return pd.Series(1.0, day.index)
        return rival[chosen].reindex(day.index, fill_value=1.0).groupby(day["name"]).cumprod()

    return pd.DataFrame(
        {
            "correction": accumulated(taken),
            "shares": accumulated(taken & by_exchange & (size > NEW_SHARES)),
            "rival": rival.mask(taken, 1 / rival).reindex(day.index),
        },
        copy=False,
    )


def _rounding(prices: pd.Series) -> pd.Series:
    """Half a cent as a share of each price that is given in whole cents."""
    cents = prices * 100
    return (0.5 / cents).where((cents - cents.round()).abs() < 1e-6, 0.0)


def _differ(one: pd.Series, other: pd.Series | float, tolerance: pd.Series) -> pd.Series:
    return np.log(one / other).abs() > tolerance


def _is_next_weekday(date: pd.Series, before: pd.Series) -> pd.Series:
    """Also over a weekend, whether the week starts on Sunday or on Monday."""
    days = (date - before).dt.days
    return (days == 1) | ((days == 3) & date.dt.day_of_week.isin([6, 0]))


def _stated_step(
    now: pd.DataFrame, last_close: pd.Series, step: pd.Series, tolerance: pd.Series
) -> pd.Series:
    """The step that a previous close or a change implies, where it is neither 1 nor `step`.

    A column counts only while it has mostly agreed with the name's closes. One that measures something
    else, such as the change from the open or in another unit, says nothing.
    """

    log_step = np.log(step)

    def news(previous_close: pd.Series, telling: pd.Series | bool, agreements: int) -> pd.Series:
        implied = last_close / previous_close.where(previous_close > 0)
        distance = np.log(implied)
        differs = (distance.abs() > tolerance) & ((distance - log_step).abs() > tolerance)
        agrees = implied.notna() & ~differs & telling
        return implied.where(
            _trusted(now["name"].to_numpy(), agrees.to_numpy(), differs.to_numpy(), agreements)
        )

    stated = pd.Series(np.nan, now.index)
    if now["previous_close"].notna().any():
        stated = news(now["previous_close"], True, 1)
    if now["pct_change"].notna().any():
        moved = _differ(now["close"], last_close, 2 * tolerance)
        for whole in (100, 1):
            stated = stated.fillna(news(now["close"] / (1 + now["pct_change"] / whole), moved, SHOWN_UNIT))
    return stated


def _trusted(name: Integers, agrees: Mask, differs: Mask, agreements: int) -> Mask:
    """The rows that differ, where their name's column has a good record so far."""
    at = np.flatnonzero(differs)
    agreeing = np.flatnonzero(agrees)
    first, last = np.searchsorted(name, name[at]), np.searchsorted(name, name[at], "right") - 1

    def count(rows: Integers, through: Integers) -> Integers:
        return np.searchsorted(rows, through, "right") - np.searchsorted(rows, first)

    # In a name's first rows, the whole delivery shows what a column holds, as it does the decimal mark.
    through = np.where(count(agreeing, at) >= agreements, at, last)
    agreed, other_differences = count(agreeing, through), count(at, through) - 1
    trusted = np.zeros(len(name), bool)
    trusted[at] = (agreed >= agreements) & (agreed >= RECORD * other_differences)
    return trusted
