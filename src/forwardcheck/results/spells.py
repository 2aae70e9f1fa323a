"""Did it warn us? The spells in which the event was most widespread, and what was said before them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forwardcheck.books import alerts
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.results.wording import figure, number
from forwardcheck.specs.schema import Spec

WORST_SHARE = 0.1  # of the days
FEWEST_DAYS = 21  # among many names, with fewer there is no usual day to compare with
COLUMNS = ["date", "score", "gate", "predicted", "outcome", "realised"]


@dataclass(frozen=True)
class Spell:
    """Dates are those of forecasts: the event came within the label's horizon after them."""

    first: pd.Timestamp
    last: pd.Timestamp
    worst: pd.Timestamp
    days: pd.DatetimeIndex


@dataclass(frozen=True)
class Warnings:
    """By forecast day whose outcome is known, on the rows that all forecasters have."""

    hit: pd.Series  # the share of names that the event followed
    outcome: pd.Series  # the median of what those names went through: a return, or a volatility
    flagged: pd.DataFrame  # by forecaster, the share of names that it warned of
    caught: pd.DataFrame  # the same share among the names that were hit
    spells: list[Spell]  # the worst first


def is_warning(spec: Spec, rows: pd.DataFrame) -> pd.Series:
    """An alert where the forecaster has a gate, and otherwise a forecast of the event."""
    return alerts(rows) if rows["gate"].notna().any() else rows["predicted"] == spec.event


def warnings_of(assessment: Assessment) -> Warnings | None:
    """None where the label is a number, and until an outcome is known."""
    spec = assessment.spec
    if spec.number:
        return None
    resolved = {
        name: rows.loc[rows["outcome"].notna(), COLUMNS]
        for name, rows in assessment.shared.items()
        if spec.forecasters[name].kind != "base_rate"
    }
    rows = next(iter(resolved.values()), pd.DataFrame())
    if rows.empty:
        return None
    dates, was_hit = rows["date"].to_numpy(), (rows["outcome"] == spec.event).to_numpy()
    warned = pd.DataFrame({name: is_warning(spec, own).to_numpy() for name, own in resolved.items()})
    hit = pd.Series(was_hit).groupby(dates).mean()
    outcome = rows["realised"][was_hit].groupby(dates[was_hit]).median()
    has_usual_day = len(spec.universe.tickers) == 1 or len(hit) >= FEWEST_DAYS
    return Warnings(
        hit,
        outcome,
        flagged=warned.groupby(dates).mean(),
        caught=warned[was_hit].groupby(dates[was_hit]).mean(),
        spells=find_spells(hit, outcome, spec.label.horizon) if has_usual_day else [],
    )


def find_spells(hit: pd.Series, outcome: pd.Series, horizon: int) -> list[Spell]:
    """The worst tenth of the days, joined where their outcomes share a day or follow one another."""
    is_bad = (hit > 0) & (hit >= hit.quantile(1 - WORST_SHARE))
    places = np.flatnonzero(is_bad)
    if not len(places):
        return []
    severity = pd.DataFrame({"hit": hit, "size": outcome.abs()})[is_bad]
    place_in_order = severity.sort_values(["hit", "size"], ascending=False).assign(rank=range(len(places)))
    rank = place_in_order["rank"]
    runs = [hit.index[run] for run in np.split(places, np.flatnonzero(np.diff(places) > horizon) + 1)]
    spells = [Spell(days[0], days[-1], rank[days].idxmin(), days) for days in runs]
    return sorted(spells, key=lambda spell: rank[spell.worst])


def outcome_words(spec: Spec, value: float) -> str:
    if spec.label.kind == "forward_volatility":
        return f"{number(value, '.0%')} volatility"
    return figure(value) if ":" in spec.label.kind else f"{number(value, '+.1%')} return"
