"""The names that a submitted forecaster is asked for, read without the bars so that submitting is quick."""

import pandas as pd

from forwardcheck.market.findings import RECENT
from forwardcheck.market.panel import spells_on
from forwardcheck.record.entries import Issued
from forwardcheck.record.markets import side_table
from forwardcheck.specs.schema import Spec
from forwardcheck.store.ledger import Ledger
from forwardcheck.store.tables import read_table

LATELY = pd.Timedelta(days=14)


def expected_names(ledger: Ledger, spec: Spec, forecaster: str, days: pd.DatetimeIndex) -> pd.DataFrame:
    """The fallback's rows and, from its latest day on, the members that it has had lately."""
    entries = [entry for name in filter(None, [spec.name, spec.joins]) for entry in ledger.find(Issued, name)]
    if not entries:
        return pd.DataFrame({"date": days[:0], "ticker": pd.Series(dtype="str")})
    latest = pd.Timestamp(max(entry.details.last for entry in entries))
    since = min(days.min(), latest - LATELY).date()
    parts = [
        read_table(ledger, entry, "forecasts.parquet") for entry in entries if entry.details.last >= since
    ]
    rows = pd.concat(
        part.loc[part["forecaster"] == spec.fallback_of(forecaster), ["date", "ticker"]] for part in parts
    )
    rows = rows.astype({"ticker": "str"})
    recent = rows["date"].drop_duplicates().nlargest(RECENT)
    lately = rows["date"].isin(recent[recent.dt.year == latest.year])  # each year has names of its own
    ahead = pd.DataFrame({"date": days[days >= latest]}).merge(
        rows.loc[lately, ["ticker"]].drop_duplicates(), how="cross"
    )
    if not spec.universe.tickers and (membership := side_table(ledger, "membership")) is not None:
        spells = ahead.merge(membership)
        ahead = spells_on(spells, spells["date"])[["date", "ticker"]]
    return pd.concat([rows[rows["date"].isin(days)], ahead]).drop_duplicates(ignore_index=True)
