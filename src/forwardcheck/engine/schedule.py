"""When to fit, and which days each fit serves. This is all that tells a study from a daily run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forwardcheck.errors import SpecError
from forwardcheck.specs.schema import RefitSpec, Spec


@dataclass(frozen=True)
class Fold:
    fit_day: pd.Timestamp
    first: pd.Timestamp
    last: pd.Timestamp


def forward_folds(
    days: pd.DatetimeIndex, cutoff: pd.Timestamp, refit: RefitSpec, done: pd.Timestamp | None = None
) -> list[Fold]:
    """The days after `cutoff`, and after `done`: a fit at the cutoff, then one on each period's first day."""
    period = np.zeros(len(days))
    if refit.every != "never":
        period = days.to_period(refit.every[0].upper()).asi8
    due = np.r_[False, np.diff(period) > 0] & (days > cutoff)
    fit_days = days[days <= cutoff][-1:].append(days[due])
    wanted = days[days > (cutoff if done is None else max(cutoff, done))]
    served = pd.Series(wanted).groupby(fit_days[fit_days.searchsorted(wanted, side="right") - 1])
    return [Fold(fit_day, group.iloc[0], group.iloc[-1]) for fit_day, group in served]


def expanding_folds(spec: Spec, days: pd.DatetimeIndex, labelled: pd.DatetimeIndex) -> list[Fold]:
    """Cuts the `labelled` days into blocks, and serves all but the first from a fit before its embargo."""
    size = len(labelled) // (spec.study.folds + 1)
    if size <= spec.study.embargo + spec.label.horizon:
        raise SpecError(
            f"{spec.name}: {len(labelled)} labelled days are too few for {spec.study.folds} folds. "
            "Give it more history, or fewer folds."
        )
    blocks = np.split(np.arange(len(labelled))[-size * spec.study.folds :], spec.study.folds)
    return [
        Fold(days[days.get_loc(first) - 1 - spec.study.embargo], first, last)
        for first, last in (labelled[block[[0, -1]]] for block in blocks)
    ]
