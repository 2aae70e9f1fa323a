"""Holds our reading of a file to the totals and percentages that the file itself states."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, product

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.portfolio.holdings.lines import ROUNDING

ROWS_NAMED = 8
PLAIN_NAMES = "TOTALS?:?|SUM:?"
WHOLE_NAMES = r"(GRAND|PORTFOLIO|OVERALL) .*|TOTAL (PORTFOLIO|VALUE|MARKET VALUE):?|NET (ASSET|LIQ).*"


def require_totals(table: pd.DataFrame, size: str, starts: Sequence[int]) -> None:
    """Each total must be the sum of a block of rows that it closes or opens, or of all rows."""
    held, totals = table[table["total"] == ""], table[(table["total"] != "") & table[size].notna()]
    edges = np.array(_edges(table, starts))
    for row, name, stated in zip(totals.index, totals["total"], totals[size], strict=True):
        of_all = re.fullmatch(WHOLE_NAMES, name) or (len(totals) == 1 and re.fullmatch(PLAIN_NAMES, name))
        nearest_first = edges[:0] if of_all and len(starts) <= 1 else edges[np.argsort(abs(edges - row))]
        parts = (held.loc[edge:row] if edge < row else held.loc[row : edge - 1] for edge in nearest_first)
        blocks = chain([held, held.loc[:row]], parts)
        if not any(_is_sum(stated, block, size) for block in blocks):
            previous = max(totals.index[totals.index < row], default=0)
            nearest = held.loc[previous:row]
            raise _disagreement(row, stated, held if nearest.empty else nearest, size)


def require_whole(held: pd.DataFrame, stated: pd.Series) -> None:
    """`stated` has the values that titles give: of the whole, or of one account each."""
    blocks = [held, *(block for name in ("account", "section") for _, block in held.groupby(name))]
    if _is_sum(stated.sum(), held, "value"):
        return
    for row, amount in stated.items():
        if not any(_is_sum(amount, block, "value") for block in blocks):
            raise _disagreement(row, amount, held, "value")


def require_one_whole(held: pd.DataFrame) -> None:
    """Weights within each of several accounts say nothing of how large the accounts are."""
    for name in ("account", "section"):
        wholes = held.groupby(name)["weight"].sum()
        if (np.isclose(wholes, 1, atol=2 * ROUNDING)).sum() > 1:
            raise InputError(
                "has several parts whose weights each sum to 100%. Give values, or keep one of the parts."
            )


def _edges(table: pd.DataFrame, starts: Sequence[int]) -> list[int]:
    """The rows on which a block may start: after a header, a total or a skipped row, and in a new group."""
    groups = table[["account", "currency", "kind"]]
    after_gap = table.index.to_series().diff() > 1
    after_total = (table["total"] != "").shift(fill_value=True)
    new_group = (groups != groups.shift()).any(axis=1)
    opens = after_gap | after_total | new_group | (table["total"] != "")
    return [*starts, *table.index[opens], table.index[-1] + 1]


def _is_sum(stated: float, block: pd.DataFrame, size: str) -> bool:
    """A total may leave cash out, and may count shorts as positive or not at all."""
    amounts = block[size]
    if amounts.isna().any() and stated > amounts.sum():
        return True  # the rest may be in rows that are sized another way
    slack = max(ROUNDING * abs(stated), _last_digit(amounts) * len(amounts) / 2)
    sums = [
        total
        for part in (amounts, amounts[~block["cash"]])
        for total in (part.sum(), part.abs().sum(), part[part > 0].sum(), part[part < 0].sum())
    ]
    return bool(np.isclose(sums, stated, rtol=0, atol=slack).any())


def _last_digit(amounts: pd.Series) -> float:
    """The step to which they seem to have been rounded, if that is small beside them."""
    known = amounts.dropna()
    steps = (step for step in 10.0 ** -np.arange(5) if step <= known.abs().sum() / 50)
    return next((step for step in steps if np.allclose(known / step, (known / step).round(), rtol=0)), 0.0)


def _disagreement(row: object, stated: float, block: pd.DataFrame, size: str) -> InputError:
    ours = block[size].sum()
    repeated = block[np.isclose(block[size], ours - stated, rtol=ROUNDING)]
    doubt = _named(repeated if len(repeated) else block)
    return InputError(
        f"row {row} gives a total of {stated:,.2f}, but the holdings add up to {ours:,.2f}. "
        f"In doubt: {doubt}. Add what is missing, remove what is listed twice, or correct the total."
    )


def require_percentages(held: pd.DataFrame) -> None:
    """Where a file has both values and weights, each weight must be its value's share of some whole."""
    if held.loc[held["weight"].notna(), "value"].isna().any() or not held["weight"].abs().sum() > 0:
        return
    heading = held["weight_heading"].max()
    # A broker may give shares of each account, or of each class of assets.
    groupings = ["account", "kind", *(["section"] if "acc" in heading.lower() else [])]
    readings = [[held], *([block for _, block in held.groupby(name)] for name in groupings)]
    doubts = min((_in_doubt(blocks) for blocks in readings), key=len)
    if doubts:
        worst = held.loc[doubts[0]]
        stated = f"says {worst['weight_written']!r}" if worst["weight_written"] else "has nothing"
        raise InputError(
            f"column {heading} does not agree with the values: for {worst['ticker']} it {stated}, and its "
            f"value is {worst['value'] / held['value'].abs().sum():.1%} of those listed. In doubt: "
            f"{_named(held.loc[doubts])}. Add what is missing (cash, perhaps), remove what is listed twice, "
            "or remove one of the two columns."
        )


def _in_doubt(blocks: Iterable[pd.DataFrame]) -> list[int]:
    """The rows without a percentage, if the rest agree without them. Else those that stray the furthest."""
    doubts: list[int] = []
    for block in (each for each in blocks if not _are_shares(each)):
        weighted = block[block["weight"].notna()]
        if _are_shares(weighted):
            doubts += list(block.index.difference(weighted.index))
            continue
        sizes = weighted[["value", "weight"]].abs()
        shares = sizes / sizes.sum()
        strays = (shares["value"] - shares["weight"]).abs().sort_values(ascending=False)
        doubts += list(strays.index[strays > ROUNDING]) or list(strays.index)
    return doubts


def _are_shares(block: pd.DataFrame) -> bool:
    """Whether the weights are the values' shares of their net, gross or long sum, with cash or without."""
    values, weights = block["value"], block["weight"]
    # Cash and shorts often go without a percentage. Another holding without one is part of the whole.
    counted = block[weights.notna() | ((values > 0) & ~block["cash"])]
    parts = (values, counted["value"], counted["value"][~counted["cash"]])
    wholes = {total for part in parts for total in (part.sum(), part.abs().sum(), part[part > 0].sum())}
    for whole, unit in product(filter(None, wholes), (1, 100)):
        errors = (values.abs() / abs(whole) - weights.abs() / unit).dropna()
        step = _last_digit(weights) / unit
        # Among hundreds of small holdings, a missing part shows only in the sum.
        adds_up = abs(errors.sum()) <= 2 * ROUNDING + step * len(errors) / 4
        if adds_up and (errors.abs() <= ROUNDING + step / 2).all():
            return True
    return not wholes - {0}


def _named(rows: pd.DataFrame) -> str:
    names = [f"row {row} ({ticker})" for row, ticker in rows["ticker"].head(ROWS_NAMED).items()]
    return ", ".join(names) + (f" and {len(rows) - ROWS_NAMED:,} more" if len(rows) > ROWS_NAMED else "")
