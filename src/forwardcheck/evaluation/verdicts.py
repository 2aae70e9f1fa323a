"""Each claim's answers to its questions, on all days and on live days alone, as the `verdicts` table."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from forwardcheck.arrays import Floats
from forwardcheck.evaluation.bootstrap import interval
from forwardcheck.evaluation.claims import GRADES, daily_values, shared_tallies
from forwardcheck.evaluation.ladder import VERDICTS, side_of, standing
from forwardcheck.evaluation.review import (
    RANKING,
    days_known,
    is_due,
    look_at_mean,
    look_at_ranking,
    ranking_leads,
    ranking_scores,
)
from forwardcheck.evaluation.sequence import Constants, confidence_sequence, days_needed, long_run_level
from forwardcheck.evaluation.so_far import SoFar
from forwardcheck.specs.claims import ClaimSpec
from forwardcheck.specs.schema import Spec

PATH_TYPES = {
    "claim": "str",
    "date": "datetime64[us]",
    **dict.fromkeys(["estimate", "low", "high", "so_far_low", "so_far_high"], "float64"),
}
VERDICT_TYPES = {
    **dict.fromkeys(["spec", "claim", "scope"], "str"),
    "days": "int64",
    **dict.fromkeys(["estimate", "low", "high"], "float64"),
    "verdict": "str",
    **dict.fromkeys(["days_needed", "subject_value", "against_value"], "float64"),
    **dict.fromkeys(["days_backfill", "days_live", "days_late"], "int64"),
    **dict.fromkeys(["so_far_low", "so_far_high"], "float64"),
    **dict.fromkeys(["so_far", "standing"], "str"),
    **dict.fromkeys(["so_far_days_needed", "margin", "sample_low", "sample_high"], "float64"),
    "review": "str",
    "review_date": "datetime64[us]",
    **dict.fromkeys(["review_days", "review_estimate", "review_low", "review_high"], "float64"),
    **dict.fromkeys(["level", "so_far_level", "review_level"], "float64"),
}
UNASKED = dict.fromkeys(VERDICT_TYPES, math.nan) | dict.fromkeys(["verdict", "so_far", "review"], "")


def weigh_claims(
    spec: Spec,
    sessions: pd.DatetimeIndex,
    forecasts: pd.DataFrame,
    books: pd.DataFrame,
    modules: Collection[str] = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The verdicts as they stand, and each claim's intervals over all days as they stood on each of them."""
    rows, paths = [], [pd.DataFrame(columns=list(PATH_TYPES)).astype(PATH_TYPES)]
    for name, claim in spec.claims.items():
        for scope in ("all", "live"):
            live_only = scope == "live"
            values = daily_values(spec, claim, forecasts, books, live_only, modules)
            case = _Case(spec, claim, sessions, forecasts, live_only, values)
            rows.append(case.answers() | {"spec": spec.name, "claim": name, "scope": scope})
            if not live_only:
                paths.append(case.path().assign(claim=name))
    return (
        pd.DataFrame(rows, columns=list(VERDICT_TYPES)).astype(VERDICT_TYPES),
        pd.concat(paths, ignore_index=True).astype(PATH_TYPES),
    )


@dataclass(frozen=True)
class _Case:
    """One claim in one scope."""

    spec: Spec
    claim: ClaimSpec
    sessions: pd.DatetimeIndex
    forecasts: pd.DataFrame
    live_only: bool
    values: pd.DataFrame  # by day

    @property
    def bar(self) -> float:
        """What an interval must clear."""
        return -self.claim.margin

    @property
    def horizon(self) -> int:
        return 1 if self.claim.of_books else self.spec.label.horizon

    @cached_property
    def measured(self) -> pd.DataFrame:
        return self.values.dropna(subset="difference")

    @property
    def differences(self) -> Floats:
        differences: Floats = self.measured["difference"].to_numpy(float)
        return differences

    @property
    def constants(self) -> Constants | None:
        claim = self.claim
        return (
            Constants(claim.variance, claim.skewness)
            if claim.variance and claim.has_finite_constants
            else None
        )

    def so_far(self, days: pd.DataFrame) -> SoFar:
        return SoFar.of(days["difference"].to_numpy(float), self.horizon, days["stake"].to_numpy(float))

    def answers(self) -> dict[str, Any]:
        has_daily_value = self.claim.measure != RANKING
        days = self.measured if has_daily_value else self.values
        row = UNASKED | {"days": len(days), "margin": self.claim.margin}
        row |= {f"days_{grade}": (days["grade"] == grade).sum() for grade in GRADES}
        row |= self._means() | self._long_run() | self._so_far() if has_daily_value else self._ranking()
        row |= self._review()
        return row | {"standing": standing(row).words}

    def path(self) -> pd.DataFrame:
        long_run = confidence_sequence(self.differences, self.constants)
        so_far = self.so_far(self.measured).read_daily()
        columns = long_run._asdict() | {"so_far_low": so_far.low, "so_far_high": so_far.high}
        return pd.DataFrame({"date": self.measured.index, **columns})

    def _means(self) -> dict[str, Any]:
        names = {"difference": "estimate", "subject": "subject_value", "against": "against_value"}
        return {name: self.measured[column].mean() for column, name in names.items()}

    def _long_run(self) -> dict[str, Any]:
        if self.constants is None:
            return {}
        intervals = confidence_sequence(self.differences, self.constants)
        low, high = _last(intervals.low), _last(intervals.high)
        over_bar = self.differences - self.bar
        return {
            "low": low,
            "high": high,
            "verdict": VERDICTS[side_of(low, high, self.bar)],
            "days_needed": days_needed(over_bar, self.constants),
            "level": long_run_level(over_bar, self.constants),
        }

    def _so_far(self) -> dict[str, Any]:
        so_far = self.so_far(self.measured)
        intervals = so_far.read_daily()
        low, high = _last(intervals.low, -math.inf), _last(intervals.high, math.inf)
        return {
            "so_far_low": low,
            "so_far_high": high,
            "so_far": side_of(low, high, self.bar),
            "so_far_days_needed": so_far.days_needed(self.bar),
            "so_far_level": so_far.daily_level(self.bar),
        }

    def _ranking(self) -> dict[str, Any]:
        tallies = shared_tallies(self.spec, self.claim, self.forecasts, self.live_only)
        if not tallies:
            return {}
        own, other = ranking_scores(tallies)
        low, high = interval(ranking_leads(tallies, self.horizon))
        return {
            "estimate": own - other,
            "subject_value": own,
            "against_value": other,
            "sample_low": low,
            "sample_high": high,
        }

    def _review(self) -> dict[str, Any]:
        if self.claim.review is None:
            return {"review_date": pd.NaT}
        review = pd.Timestamp(self.claim.review)
        if not is_due(self.sessions, self.forecasts["date"], review):
            return {"review": "pending", "review_date": review}
        # A book's day is dated by its return, and a forecast's by its last bar.
        known = days_known(self.sessions, review, lag=0 if self.claim.of_books else self.horizon)
        if self.claim.measure == RANKING:
            forecasts = self.forecasts[self.forecasts["date"].isin(known)]
            tallies = shared_tallies(self.spec, self.claim, forecasts, self.live_only)
            look = look_at_ranking(tallies, self.horizon, self.bar)
        else:
            look = look_at_mean(self.so_far(self.measured[self.measured.index.isin(known)]), self.bar)
        figures = {f"review_{name}": value for name, value in look._asdict().items()}
        return figures | {"review": side_of(look.low, look.high, self.bar), "review_date": review}


def _last(path: Floats, otherwise: float = math.nan) -> float:
    return float(path[-1]) if len(path) else otherwise
