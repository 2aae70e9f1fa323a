"""Where the value and the risk sit: by side, by group and by name. Tables have a row for each holding."""

from typing import Any

import pandas as pd

from forwardcheck.portfolio.holdings import CASH

UNSCORED = "unscored"


def sizes(table: pd.DataFrame) -> dict[str, Any]:
    """One holding of unknown size leaves every share of the whole unknown."""
    invested = table.drop(CASH, errors="ignore")
    size = invested["weight"].abs()
    return {
        "value": table["value"].sum(skipna=False),
        "cash_share": table["weight"].get(CASH, 0.0),
        "gross_exposure": size.sum(),
        "net_exposure": invested["weight"].sum(),
        "long": _side(invested[invested["weight"] > 0]),
        "short": _side(invested[invested["weight"] < 0]),
        "unscored_share": size[invested["risk_class"] == UNSCORED].sum(skipna=False),
        "unmeasured_share": size[invested["volatility"].isna()].sum(skipna=False),
        "alert_share": size[invested["crash_alert"].eq(True)].sum(),
        "largest_weight": size.max(),
        "top_five_weight": size.nlargest(5).sum(),
        "effective_names": size.sum() ** 2 / (size**2).sum() if size.any() else None,
    }


def base_value(table: pd.DataFrame) -> float | None:
    """The money that a weight of one stands for. None for a file of weights."""
    valued = table.dropna(subset=["value", "weight"])
    return None if valued.empty else float(valued["value"].abs().sum() / valued["weight"].abs().sum())


def grouped(table: pd.DataFrame, column: str, beside: str | None = None) -> pd.DataFrame:
    """Net weight, its long and short parts, and risk in each group. `beside` is the rule's own grouping."""
    groups = table.assign(long=table["weight"].clip(lower=0), short=table["weight"].clip(upper=0)).groupby(
        column
    )
    sums = groups[["weight", "long", "short", "value", "risk_share"]].sum(min_count=1)
    sums["holdings"] = groups.size()
    if beside:
        other = table.groupby(beside)["weight"].sum(min_count=1)
        sums = sums.reindex(sums.index.union(other.index), fill_value=0)
        sums["trailing_weight"] = other.reindex(sums.index, fill_value=0)
    return sums.sort_values("weight", ascending=False).rename_axis("name").reset_index()


def _side(table: pd.DataFrame) -> dict[str, Any]:
    return {
        "holdings": len(table),
        "weight": table["weight"].sum(),
        "value": table["value"].sum(skipna=False),
        "risk_share": table["risk_share"].sum(min_count=min(1, len(table))),
    }
