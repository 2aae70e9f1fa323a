"""What validation found, and how much of the market the bars cover."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from forwardcheck.market.findings import merge_runs
from forwardcheck.market.market import Market
from forwardcheck.market.panel import membership_mask
from forwardcheck.report.figures import GREY, MODEL_COLOURS, RED, Gallery, Plot, date_ticks, legend_below

SEVERITY = {"block": 0, "quarantine": 1, "note": 2}


@dataclass(frozen=True)
class DataSection:
    coverage: Plot
    by_check: pd.DataFrame  # check, action, findings, runs, tickers
    runs: pd.DataFrame  # those shown
    total_runs: int
    settlements: pd.DataFrame


def data_section(gallery: Gallery, market: Market, most: int) -> DataSection:
    """Shows at most `most` runs of each check, the latest first."""
    runs = merge_runs(market.all_findings, market.days)
    by_check = runs.groupby(["check", "action"], as_index=False).agg(
        findings=("days", "sum"),
        runs=("days", "size"),
        tickers=("ticker", lambda names: names[names != ""].nunique()),
    )
    return DataSection(
        gallery.draw(
            "coverage", "Names with a bar on each trading day.", partial(_coverage, market), True, 3.2
        ),
        by_check.sort_values("action", key=lambda action: action.map(SEVERITY), kind="stable"),
        runs.sort_values("last", ascending=False, kind="stable").groupby(["check", "action"]).head(most),
        len(runs),
        market.settlements,
    )


def _coverage(market: Market, figure: Figure) -> None:
    bars, membership, days = market.settled
    served, aside = figure.subplots(2, sharex=True, height_ratios=[2.5, 1])

    def per_day(dates: pd.Series) -> pd.Series:
        return dates.value_counts().reindex(days, fill_value=0)

    served.plot(days, per_day(bars["date"]), color=MODEL_COLOURS[0], label="names with a bar", lw=1)
    if membership is not None and len(days):
        members = membership_mask(membership, days, pd.Index(membership["ticker"].unique()))
        served.plot(days, members.sum(axis=1), color=GREY, linestyle="--", label="members", lw=1)
    quarantined = market.findings[market.findings["action"] == "quarantine"].drop_duplicates(
        ["date", "ticker"]
    )
    aside.plot(days, per_day(quarantined["date"]), color=RED, lw=0.8)
    served.set(ylabel="Names", ylim=(0, np.multiply(served.get_ylim()[1], 1.08)))
    aside.set(ylabel="Set aside", ylim=(0, max(aside.get_ylim()[1], 1)))
    date_ticks([aside])
    legend_below(figure, served)
