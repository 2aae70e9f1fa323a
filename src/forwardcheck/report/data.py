"""What validation found, and how much of the market the bars cover."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from forwardcheck.market.findings import merge_runs
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Grid, membership_mask
from forwardcheck.report import remedies
from forwardcheck.report.figures import GREY, MODEL_COLOURS, RED, Gallery, Plot, date_ticks, frame
from forwardcheck.results.survivorship import unavailable_by_year

SEVERITY = {"block": 0, "quarantine": 1, "note": 2}
PAST_YEAR = pd.DateOffset(years=1)
MOST_RUNS = 5000  # in one list: a browser slows down beyond it
FEWEST_DAYS = 2


@dataclass(frozen=True)
class DataSection:
    """A run is one ticker's finding on consecutive days. Lists have the latest first."""

    last_day: pd.Timestamp | None
    with_bar: int  # on that day
    members: int | None  # None without a membership table
    plots: list[Plot]
    by_check: pd.DataFrame  # check, action, findings, runs, tickers, over all years
    latest: pd.DataFrame  # the runs that reach the last day
    listed: pd.DataFrame
    unlisted: int  # runs beyond the list's limit
    since: pd.Timestamp | None  # where the list starts. None: with the bars
    settlements: pd.DataFrame
    unavailable: dict[str, int] | None


def data_section(gallery: Gallery, market: Market, all_years: bool = False) -> DataSection:
    """Lists the past year's findings, or those of `all_years`."""
    coverage, runs = _coverage(market), _runs(market)
    last_day = market.days[-1] if len(market.days) else None
    since = None if all_years or last_day is None else last_day - PAST_YEAR
    listed = runs if since is None else runs[runs["last"] >= since]
    by_check = runs.groupby(["check", "action"], as_index=False).agg(
        findings=("days", "sum"),
        runs=("days", "size"),
        tickers=("ticker", lambda names: names[names != ""].nunique()),
    )
    who = "Members" if "members" in coverage else "Names"
    caption = f"{who} with a bar on each trading day, and the bars or returns that were set aside."
    can_plot = len(coverage) >= FEWEST_DAYS
    return DataSection(
        last_day,
        with_bar=coverage["with_bar"].iloc[-1] if len(coverage) else 0,
        members=coverage["members"].iloc[-1] if "members" in coverage else None,
        plots=[gallery.draw("coverage", caption, partial(_paint, coverage))] if can_plot else [],
        by_check=by_check.sort_values("action", key=lambda action: action.map(SEVERITY), kind="stable"),
        latest=_explained(runs[runs["last"] >= (last_day or pd.Timestamp.max)]),
        listed=_explained(listed),
        unlisted=max(len(listed) - MOST_RUNS, 0),
        since=since,
        settlements=market.settlements,
        unavailable=unavailable_by_year(market),
    )


def _runs(market: Market) -> pd.DataFrame:
    runs = merge_runs(market.all_findings, market.days)
    ranked = runs.assign(severity=runs["action"].map(SEVERITY))
    return ranked.sort_values(["last", "severity"], ascending=[False, True], kind="stable")


def _explained(runs: pd.DataFrame) -> pd.DataFrame:
    runs = runs.head(MOST_RUNS)
    effects = list(map(remedies.effect, runs["check"], runs["action"], runs["scope"]))
    return runs.assign(effect=effects, remedy=list(map(remedies.remedy, runs["check"])))


def _coverage(market: Market) -> pd.DataFrame:
    """By day: `members`, those of them `with_bar`, and how many bars or returns were set `aside`."""
    bars, membership, days = market.settled.bars, market.settled.membership, market.days
    quarantined = market.findings[market.findings["action"] == "quarantine"]
    aside = quarantined.groupby("date")["ticker"].nunique().reindex(days, fill_value=0)
    if membership is None or days.empty:
        return pd.DataFrame(
            {"with_bar": bars["date"].value_counts().reindex(days, fill_value=0), "aside": aside}
        )
    tickers = pd.Index(membership["ticker"].unique())
    members = membership_mask(membership, days, tickers)
    with_bar = members & Grid(bars, days, tickers).mark()
    return pd.DataFrame({"members": members.sum(axis=1), "with_bar": with_bar.sum(axis=1), "aside": aside})


def _paint(coverage: pd.DataFrame, figure: Figure) -> None:
    coverage = coverage.loc[coverage["with_bar"].gt(0).idxmax() :]  # an index may start before its members
    served, aside = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    served.plot(coverage.index, coverage["with_bar"], color=MODEL_COLOURS[0], label="With a bar", lw=1)
    if "members" in coverage:
        served.plot(
            coverage.index, coverage["members"], color=GREY, linestyle="--", label="All members", lw=1
        )
    aside.fill_between(coverage.index, coverage["aside"], step="mid", color=RED, lw=0.4, alpha=0.7)
    served.set(title="Members" if "members" in coverage else "Names")
    aside.set(title="Set aside", ylim=(0, max(aside.get_ylim()[1], 1)))
    served.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    aside.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    date_ticks([served, aside])
    frame(figure, served)
