"""A forecaster's latest forecasts for holdings: as stored, or by the stored model outside its universe."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from forwardcheck.books import alerts
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Panel
from forwardcheck.market.settlements import current_tickers
from forwardcheck.market.sources.base import Listing
from forwardcheck.portfolio.leaders import Choice, issues
from forwardcheck.record.entries import Issued
from forwardcheck.specs.schema import Spec, UniverseSpec
from forwardcheck.store.ledger import Entry, Ledger


def needs_whole_market(spec: Spec) -> bool:
    """A user's own feature may compare a name with all others, and a dataset needs one full history."""
    read = [name for entry in spec.forecasters.values() for name in entry.features or ()]
    return not spec.benchmark or any(":" in name for name in [*spec.features, *read])


def _listing_too(market: Market, tickers: Sequence[str]) -> Market:
    """A dataset reads only listed names. A membership of no days lists them, and changes no universe."""
    if market.listing.membership is None:
        return market
    never = pd.DataFrame({"ticker": tickers, "start": market.end, "end": market.end})
    membership = pd.concat([market.listing.membership, never], ignore_index=True)
    return replace(market, listing=replace(market.listing, membership=membership))


@dataclass(frozen=True)
class Scorer:
    """The chosen forecaster and its spec's first baseline, as they stood on the market's last day."""

    ledger: Ledger
    choice: Choice
    market: Market
    panel: Panel  # of the holdings
    modules: Collection[str]

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        """The latest day that has forecasts, after the day before it."""
        return self.market.days[self.market.days <= pd.Timestamp(self._latest.details.last)][-2:]

    def forecasts(self, tickers: Sequence[str]) -> list[pd.DataFrame]:
        """The model's rows and the rule's, by ticker. Failing the latest day's, the day before's."""
        submitted = self.choice.model not in self.choice.spec.fitted
        rows = self._submitted() if submitted else self._stored()
        universe = set(rows["ticker"])
        traded = self.panel.tradable.loc[self.days].any()
        outside = sorted(set(tickers).intersection(traded.index[traded]) - universe)
        if outside and not submitted:
            rows = pd.concat([rows, self._scored_anew(outside)], ignore_index=True)
        rows = rows[rows["ticker"].isin(tickers)].astype({"ticker": "str", "predicted": "str"})
        rows = rows.assign(alert=alerts(rows), in_universe=rows["ticker"].isin(universe))
        rows = rows.sort_values("date", kind="stable").drop_duplicates(["forecaster", "ticker"], keep="last")
        return [rows[rows["forecaster"] == name].set_index("ticker") for name in self._names]

    @property
    def _names(self) -> tuple[str, str | None]:
        return self.choice.model, self.choice.rule

    @cached_property
    def _issued(self) -> list[Entry[Issued]]:
        entries = issues(self.ledger, self.choice.spec)
        return [entry for entry in entries if entry.details.first <= self.market.days[-1].date()]

    @property
    def _latest(self) -> Entry[Issued]:
        """Not the last one committed, which may fill a gap of long ago."""
        return max(self._issued, key=lambda entry: (entry.details.fit_day, entry.details.last))

    def _stored(self) -> pd.DataFrame:
        entries = [entry for entry in self._issued if entry.details.last >= self.days[0].date()]
        files = [pa.BufferReader(self.ledger.get(entry, "forecasts.parquet")) for entry in entries]
        wanted = [("date", ">=", self.days[0]), ("date", "<=", self.days[-1])]
        rows = pd.concat(
            [pq.read_table(file, filters=wanted).to_pandas() for file in files], ignore_index=True
        )
        tickers = current_tickers(rows["ticker"].astype("str"), rows["date"], self.market.settlements)
        return rows.assign(ticker=tickers)

    def _submitted(self) -> pd.DataFrame:
        """As they are judged: with the fallback's rows where none came in time."""
        from forwardcheck.record.stacking import read_forecasts  # slow to import

        rows = read_forecasts(self.ledger, self.choice.registration, self.market)
        assert rows is not None
        return rows[rows["date"].isin(self.days)]

    def _scored_anew(self, tickers: Sequence[str]) -> pd.DataFrame:
        # Loading a model takes a second of imports, which a portfolio within the universe is spared.
        from forwardcheck.engine.dataset import POOLED, Dataset
        from forwardcheck.engine.forecasting import forecast
        from forwardcheck.record.forecasts import fit_entry, read_fit, stored_dataset

        spec, market = self.choice.spec, self.market
        fitted = fit_entry(self.ledger, spec, pd.Timestamp(self._latest.details.fit_day))
        assert fitted is not None
        fit = read_fit(self.ledger, spec, fitted)
        fit = replace(fit, models={name: data for name, data in fit.models.items() if name in self._names})
        if needs_whole_market(spec):
            dataset = stored_dataset(self.ledger, spec, _listing_too(market, tickers), self.modules)
        else:
            # The benchmark stands in for the universe, of which only the holdings were read.
            spec = spec.model_copy(update={"universe": UniverseSpec()})
            member = pd.DataFrame({"ticker": [spec.benchmark], "start": pd.NaT, "end": pd.NaT})
            kept = market.bars["ticker"].isin([*tickers, spec.benchmark, *market.settlements["ticker"]])
            few = replace(market, bars=market.bars[kept], listing=Listing(member))
            dataset = Dataset(spec, _listing_too(few, tickers), self.modules)
        if not dataset.panel.tickers.isin(fit.thresholds.index).all():
            # A new name keeps any thresholds of its own. The pooled ones must be the fit's.
            own = dataset.thresholds(fit.day)
            own.loc[(own == own.loc[POOLED]).all(axis=1)] = fit.thresholds.loc[POOLED].to_numpy()
            fit = replace(fit, thresholds=fit.thresholds.combine_first(own))
        return forecast(dataset, fit, self.days[0], self.days[-1], tickers)
