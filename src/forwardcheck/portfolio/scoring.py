"""A spec's latest forecasts for holdings: as stored, or by the stored model outside its universe."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from forwardcheck.books import alerts
from forwardcheck.market.market import Market
from forwardcheck.market.sources.base import Listing
from forwardcheck.record.entries import Issued
from forwardcheck.record.freezing import registrations
from forwardcheck.specs.schema import Spec, UniverseSpec
from forwardcheck.store.ledger import Entry, Ledger


@dataclass(frozen=True)
class Scorer:
    """A spec's first model and first baseline, as of its last forecast."""

    ledger: Ledger
    spec: Spec
    entry: Entry[Issued]

    @property
    def day(self) -> pd.Timestamp:
        return pd.Timestamp(self.entry.details.last)

    @property
    def model(self) -> str:
        return min(self.spec.forecasters, key=lambda name: self.spec.forecasters[name].baseline)

    @property
    def rule(self) -> str | None:
        return next((name for name, entry in self.spec.forecasters.items() if entry.baseline), None)

    @property
    def needs_whole_market(self) -> bool:
        """A user's own feature may compare a name with all others, and a dataset needs one full history."""
        read = [name for entry in self.spec.forecasters.values() for name in entry.features or ()]
        return not self.spec.benchmark or any(":" in name for name in [*self.spec.features, *read])

    def forecasts(
        self, market: Market, tickers: Sequence[str], modules: Collection[str]
    ) -> list[pd.DataFrame]:
        """The model's rows and the rule's, by ticker. A name without the needed bars has none."""
        file = pa.BufferReader(self.ledger.get(self.entry, "forecasts.parquet"))
        rows = pq.read_table(file, filters=[("date", "==", self.day)]).to_pandas().assign(in_universe=True)
        quoted = market.panel(self.spec.benchmark).tradable.reindex([self.day], fill_value=False).iloc[0]
        if others := sorted(set(tickers).intersection(quoted.index[quoted]) - set(rows["ticker"])):
            fresh = self._score(market, others, modules).assign(in_universe=False)
            rows = pd.concat([rows, fresh], ignore_index=True)
        rows = rows.astype({"ticker": "str", "predicted": "str"}).assign(alert=alerts(rows))
        rows = rows[rows["ticker"].isin(tickers)].set_index("ticker")
        return [rows[rows["forecaster"] == name] for name in (self.model, self.rule)]

    def _score(self, market: Market, tickers: Sequence[str], modules: Collection[str]) -> pd.DataFrame:
        # Loading a model takes over a second of imports, which a portfolio within the universe is spared.
        from forwardcheck.engine.dataset import POOLED, Dataset
        from forwardcheck.engine.forecasting import forecast
        from forwardcheck.record.forecasts import fit_entry, read_fit, stored_dataset

        fitted = fit_entry(self.ledger, self.spec, pd.Timestamp(self.entry.details.fit_day))
        assert fitted is not None
        fit = read_fit(self.ledger, self.spec, fitted)
        fit = replace(fit, models={n: data for n, data in fit.models.items() if n in (self.model, self.rule)})
        if self.needs_whole_market:
            dataset = stored_dataset(self.ledger, self.spec, market, modules)
        else:
            # The benchmark stands in for the universe, of which only the holdings were read.
            spec = self.spec.model_copy(update={"universe": UniverseSpec()})
            member = pd.DataFrame({"ticker": [spec.benchmark], "start": pd.NaT, "end": pd.NaT})
            kept = market.bars["ticker"].isin([*tickers, spec.benchmark, *market.settlements["ticker"]])
            dataset = Dataset(spec, replace(market, bars=market.bars[kept], listing=Listing(member)), modules)
        if not dataset.panel.tickers.isin(fit.thresholds.index).all():
            # A new name keeps any thresholds of its own. The pooled ones must be the fit's.
            own = dataset.thresholds(fit.day)
            own.loc[(own == own.loc[POOLED]).all(axis=1)] = fit.thresholds.loc[POOLED].to_numpy()
            fit = replace(fit, thresholds=fit.thresholds.combine_first(own))
        return forecast(dataset, fit, self.day, self.day, tickers)


def find_scorers(ledger: Ledger) -> dict[str, Scorer]:
    """The first running spec that gives a `risk_class`, and the first that gives a `crash_alert`."""
    found: dict[str, Scorer] = {}
    for name, registration in registrations(ledger).items():
        spec, entry = registration.spec, ledger.last(Issued, name)
        if entry and not registration.retired and len(spec.universe.tickers) != 1:
            for what, gives in {"risk_class": spec.holds_a_class, "crash_alert": spec.gate_quantile}.items():
                if gives:
                    found.setdefault(what, Scorer(ledger, spec, entry))
    return found
