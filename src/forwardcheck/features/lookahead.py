"""Catches a feature that reads the future: its past values change when later bars are taken away."""

from collections.abc import Collection

import numpy as np

from forwardcheck.errors import SpecError
from forwardcheck.features import compute
from forwardcheck.market.panel import Panel

CUTS = 6


def require_causal(name: str, panel: Panel, modules: Collection[str] = ()) -> None:
    whole = compute(name, panel, modules).to_numpy()
    spread = np.linspace(len(panel.days) // 3, len(panel.days) - 2, CUTS).astype(int)
    # Filling a gap from the future shows only when the cut falls next to that gap.
    before_gaps = np.argsort(-(panel.tradable.to_numpy()[:-1] != panel.tradable.to_numpy()[1:]).sum(axis=1))[
        :2
    ]
    for cut in panel.days[np.unique(np.r_[spread, before_gaps[before_gaps > spread[0]]])]:
        known = compute(name, panel.until(cut), modules).to_numpy()
        changed = ~np.isclose(known, whole[: len(known)], rtol=1e-5, atol=0, equal_nan=True)
        if changed.any():
            day, ticker = np.argwhere(changed)[-1]
            raise SpecError(
                f"Feature {name} reads the future: its value for {panel.tickers[ticker]} on "
                f"{panel.days[day]:%Y-%m-%d} changes when the bars after {cut:%Y-%m-%d} are removed. "
                "Use trailing windows only: no negative shift, centred window or whole-sample statistic."
            )
