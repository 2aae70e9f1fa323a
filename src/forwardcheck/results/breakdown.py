"""Where a claim holds and where it fails: its edge by month and by sector."""

from dataclasses import dataclass

import pandas as pd

from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.evaluation.claims import daily_values
from forwardcheck.results.standings import scale_of

MOST_SECTORS = 20  # the largest
FEWEST_NAMES = 3
FEWEST_DAYS = 21


@dataclass(frozen=True)
class Breakdown:
    """Mean edges in the claim's own unit, positive where its subject did better. They settle nothing."""

    claim: str
    by_month: pd.Series  # by year and month
    by_sector: pd.DataFrame  # names, edge; the worst first. Empty for books, and without sectors


def breakdown(assessment: Assessment, name: str, sectors: pd.Series) -> Breakdown | None:
    """`sectors` are by ticker. None until the claim has a month of daily values."""
    spec, claim = assessment.spec, assessment.spec.claims[name]
    rows = assessment.forecasts
    scale = scale_of(claim, assessment.verdicts.set_index(["claim", "scope"]).loc[name, "all"])

    def edges(part: pd.DataFrame) -> pd.Series:
        values = daily_values(spec, claim, part, assessment.books, modules=assessment.modules)
        return scale * values["difference"].dropna()

    if len(daily := edges(rows)) < FEWEST_DAYS:
        return None
    compared = rows["forecaster"].isin([claim.subject, claim.against])
    tickers = rows["ticker"][compared].drop_duplicates().astype("str")
    members = tickers.groupby(tickers.map(sectors))
    names = members.size().nlargest(MOST_SECTORS)
    names = names[names >= FEWEST_NAMES]
    within = (rows[compared & rows["ticker"].isin(members.get_group(sector))] for sector in names.index)
    by_sector = pd.DataFrame({"names": names, "edge": [edges(part).mean() for part in within]})
    by_month = daily.groupby([daily.index.year, daily.index.month]).mean()
    return Breakdown(name, by_month, by_sector.dropna().sort_values("edge"))


def sectors_by_ticker(table: pd.DataFrame | None) -> pd.Series:
    if table is None:
        return pd.Series(dtype="str")
    known = table[table["sector"].fillna("") != ""]
    return known.drop_duplicates("ticker", keep="last").set_index("ticker")["sector"]
