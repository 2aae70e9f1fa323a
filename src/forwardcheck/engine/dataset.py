"""A spec's features and outcomes on one market, and the rows that a day may learn from or forecast."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from forwardcheck import features, forecasters, plugins
from forwardcheck.arrays import Floats, Integers, Mask
from forwardcheck.engine.history import feature_history
from forwardcheck.engine.lookahead import look_ahead_checks
from forwardcheck.engine.schedule import Fold
from forwardcheck.errors import SpecError
from forwardcheck.features.lookahead import LookAheadCheck
from forwardcheck.forecasters.base import Rows
from forwardcheck.labels import build_label
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Panel
from forwardcheck.market.studied import studied_panel
from forwardcheck.specs.schema import Spec

POOLED = ""  # the row of a thresholds table that serves names without thresholds of their own
START_SLACK = pd.Timedelta(days=10)


def threshold_columns(spec: Spec) -> list[str]:
    return [f"threshold_{name}" for name in spec.label.classes[1:]]


class Dataset:
    def __init__(
        self, spec: Spec, market: Market, modules: Collection[str] = (), universes: pd.DataFrame | None = None
    ) -> None:
        """`universes` holds the years that are already settled."""
        self.spec, self.modules = spec, modules
        self.panel, self.universes = studied_panel(spec, market, universes)
        self.label = build_label(spec.label, modules)
        _require_history(spec, self.panel)
        self.in_universe: Mask = self.panel.universe.to_numpy()
        self.features_of = {
            name: forecasters.build(spec, entry, modules).features for name, entry in spec.fitted.items()
        }
        self.feature_names = tuple(dict.fromkeys(chain(*self.features_of.values())))
        for name in self.feature_names:
            features.resolve(name, modules)  # a misspelt name fails here, before anything is stored
        for claim in spec.claims.values():
            if ":" in claim.measure:
                plugins.load(claim.measure, modules)

    def look_ahead_checks(self) -> Iterable[LookAheadCheck]:
        return look_ahead_checks(self.spec, self.panel, self.feature_names, self.modules)

    def require_causal_features(self) -> None:
        """For a user's own features and label, on every day: a backfill uses those after the cutoff too."""
        for check in self.look_ahead_checks():
            check.require_causal()

    @cached_property
    def history(self) -> dict[str, Floats]:
        return feature_history(self.feature_names, self.panel, self.modules)

    @cached_property
    def outcomes(self) -> Floats:
        return self.label.outcomes(self.panel)

    @cached_property
    def scorable(self) -> Mask:
        """Cells with a usable bar and every forecaster's features: all learn from the same rows."""
        return self._having(self.feature_names)

    def ready(self, forecaster: str) -> Mask:
        """days x tickers: cells with a usable bar and this forecaster's features, in the universe or not."""
        return self._having(self.features_of[forecaster])

    def _having(self, names: Iterable[str]) -> Mask:
        mask = (self.panel.tradable & self.panel.seasoned).to_numpy(copy=True)
        for name in names:
            mask &= ~np.isnan(self.history[name])
        return np.asarray(mask)

    def training_span(self, fit_day: pd.Timestamp) -> slice:
        """Positions of the days whose label has ended by `fit_day`, within the spec's window."""
        days, window = self.panel.days, self.spec.refit.window
        stop = int(days.searchsorted(fit_day, side="right"))
        first = max(int(days.searchsorted(pd.Timestamp(self.spec.start or days[0]))), stop - (window or stop))
        return slice(first, max(first, stop - self.spec.label.horizon))

    def labelled(self, span: slice) -> Mask:
        return np.asarray(
            self.in_universe[span] & self.scorable[span] & ~np.isnan(self.outcomes[span]).any(axis=-1)
        )

    def training_days(self, fit_day: pd.Timestamp) -> pd.DatetimeIndex:
        span = self.training_span(fit_day)
        return self.panel.days[span][self.labelled(span).any(axis=1)]

    def thresholds(self, fit_day: pd.Timestamp) -> pd.DataFrame:
        span = self.training_span(fit_day)
        # One more column without any bars draws out the pooled thresholds.
        outcomes = np.pad(self.outcomes[span], [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
        values = self.label.thresholds(outcomes, np.pad(self.labelled(span), [(0, 0), (0, 1)]))
        index = pd.Index([*self.panel.tickers, POOLED], name="ticker", dtype="str")
        return pd.DataFrame(values, index, threshold_columns(self.spec))

    def training_rows(self, fit_day: pd.Timestamp, thresholds: pd.DataFrame) -> tuple[Rows, Integers]:
        span = self.training_span(fit_day)
        rows = self.rows(span, self.labelled(span), thresholds, with_outcomes=True)
        assert rows.outcomes is not None
        return rows, self.label.classify(rows.outcomes, rows.thresholds)

    def held_out_rows(self, fold: Fold, thresholds: pd.DataFrame) -> tuple[Rows, Integers]:
        """A fold's resolved rows and their classes. The rows do not carry their outcomes."""
        span = self.panel.days.slice_indexer(fold.first, fold.last)
        rows = self.rows(span, self.labelled(span), thresholds)
        return rows, self.label.classify(self.outcomes[rows.day, rows.column], rows.thresholds)

    def forecast_rows(
        self,
        first: pd.Timestamp,
        last: pd.Timestamp,
        thresholds: pd.DataFrame,
        cells: Mask | None = None,
    ) -> Rows:
        """The rows among `cells` (days x tickers), or else the universe's that every forecaster can read."""
        span = self.panel.days.slice_indexer(first, last)
        wanted = self.in_universe & self.scorable if cells is None else cells
        return self.rows(span, wanted[span], thresholds)

    def rows(self, span: slice, cells: Mask, thresholds: pd.DataFrame, with_outcomes: bool = False) -> Rows:
        day, column = np.nonzero(cells)
        day += span.start
        by_ticker = thresholds.reindex(self.panel.tickers).fillna(thresholds.loc[POOLED]).to_numpy()
        return Rows(
            history={feature: values[: span.stop] for feature, values in self.history.items()},
            days=self.panel.days[: span.stop],
            tickers=self.panel.tickers,
            day=day,
            column=column,
            thresholds=by_ticker[column],
            label=self.label,
            outcomes=self.outcomes[day, column] if with_outcomes else None,
        )


def _require_history(spec: Spec, panel: Panel) -> None:
    needed = pd.Timestamp(spec.start or spec.cutoff)
    groups = {ticker: panel.tickers == ticker for ticker in spec.named_tickers}
    if not spec.universe.tickers:
        groups["its universe"] = panel.member.any().to_numpy()
    for what, columns in groups.items():
        traded = panel.days[panel.tradable.loc[:, columns].any(axis=1)]
        if traded.empty or traded[0] > needed + START_SLACK:
            found = "has none" if traded.empty else f"starts on {traded[0]:%Y-%m-%d}"
            raise SpecError(
                f"{spec.name} needs bars of {what} from {needed:%Y-%m-%d}, and the source {found}. "
                "Add that history, or choose other specs with --spec."
            )
