"""One file of holdings on one day: each line weighed, then measured and scored, or the reason why not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from forwardcheck.forecasters.tails import Challenger
from forwardcheck.market.market import Market
from forwardcheck.market.panel import Panel
from forwardcheck.portfolio import history, outlook
from forwardcheck.portfolio.exposures import UNSCORED
from forwardcheck.portfolio.holdings import CASH, Holdings, weigh
from forwardcheck.portfolio.leaders import Role
from forwardcheck.portfolio.scoring import Scorer

# For each role, the holdings' columns that the model's forecast fills, and those that the rule's does.
FROM_MODEL = {
    "risk_class": {"predicted": "risk_class", "in_universe": "in_universe"},
    "crash_alert": {"alert": "crash_alert", "score": "crash_score"},
}
FROM_RULE = {"risk_class": {"predicted": "trailing_class"}, "crash_alert": {"alert": "trailing_alert"}}
SCORES = ["risk_class", "trailing_class", "in_universe", "crash_alert", "crash_score", "trailing_alert"]


@dataclass(frozen=True)
class Book:
    basis: str
    table: pd.DataFrame  # a row for each holding and for cash, the unmeasured and then the riskiest first
    sized: pd.Series  # the weights of the lines that have a size, but for cash
    window: pd.DataFrame  # the last year's returns of the measured holdings
    challenger: Challenger
    forecast: outlook.Forecast
    notes: list[str]

    @property
    def weights(self) -> pd.Series:
        """Of the measured holdings. They are not scaled up to make good the others."""
        return self.sized[self.window.columns]


def measure(
    holdings: Holdings,
    market: Market,
    panel: Panel,
    lacking: Mapping[str, str],
    scorers: Mapping[Role, Scorer],
) -> Book:
    """`lacking` says why the market has no bars of some tickers."""
    table, notes = weigh(holdings, history.latest_quotes(market, panel), panel, market.calendar.name)
    from_file = table.pop("unscored").dropna().to_dict()
    sized = table["weight"].drop(CASH, errors="ignore").dropna()
    window, unmeasurable = history.window_returns(panel, [t for t in sized.index if t not in from_file])
    measured = list(window.columns)

    moves, weights = outlook.Moves.of(panel, measured), sized[measured].to_numpy()
    book = outlook.of_books(moves, weights[:, None])
    own = {
        "volatility": outlook.volatilities(outlook.of_holdings(moves)),
        "risk_share": outlook.risk_shares(moves, weights),
    }
    table = table.join(pd.DataFrame(own, window.columns)).join(_scores(scorers, panel, measured))

    classless = table.index[table["risk_class"].isna()].intersection(measured)
    reasons = {
        **dict.fromkeys(table.index[table["weight"].isna()], "its size is unknown"),
        **lacking,
        **unmeasurable,
        **from_file,
        **dict.fromkeys(classless, _why_no_class(scorers)),
    }
    notes = [*holdings.notes, *notes, *_late(table, panel.days[-1]), *_young(moves, book)]
    table = _labelled(table, reasons, market.listing.sectors)
    return Book(holdings.basis, table, sized, window, book, outlook.Forecast.of(book), notes)


def _scores(scorers: Mapping[Role, Scorer], panel: Panel, tickers: Sequence[str]) -> pd.DataFrame:
    """With `as_of`: the day of a name's last bar, or of its class or alert where that is earlier."""
    found: dict[str, pd.Series] = {}
    days = {"bar": history.last_bars(panel)}
    for role, scorer in scorers.items():
        model, rule = scorer.forecasts(tickers)
        found |= {column: model[source] for source, column in FROM_MODEL[role].items()}
        found |= {column: rule[source] for source, column in FROM_RULE[role].items()}
        # A whole spec that is behind has a note of its own.
        days[role] = model["date"].where(model["date"] < scorer.days[-1])
    index = pd.Index(tickers, dtype="str")
    as_of = pd.DataFrame({what: day.reindex(index) for what, day in days.items()}).min(axis=1)
    return pd.DataFrame(found, index).reindex(columns=SCORES).assign(as_of=as_of)


def _why_no_class(scorers: Mapping[Role, Scorer]) -> str:
    if "risk_class" not in scorers:
        return "no spec gives classes on that day"
    return f"{scorers['risk_class'].choice.model} has no forecast of it for the last two days"


def _late(table: pd.DataFrame, day: pd.Timestamp) -> list[str]:
    behind = table.loc[table["as_of"] < day, "as_of"]
    return [
        f"Scored as of {last:%Y-%m-%d}, for want of a later bar or forecast: {', '.join(names.index)}."
        for last, names in behind.groupby(behind)
    ]


def _young(moves: outlook.Moves, book: Challenger) -> list[str]:
    unlisted = moves.returns[pd.notna(book.returns[:, 0])].isna().any()
    if not unlisted.any():
        return []
    names = ", ".join(unlisted.index[unlisted])
    return [f"Before their first bars, these are taken to have moved like the other holdings: {names}."]


def _labelled(table: pd.DataFrame, reasons: Mapping[str, str], sectors: pd.DataFrame | None) -> pd.DataFrame:
    known = {} if sectors is None else dict(zip(sectors["ticker"], sectors["sector"], strict=True))
    cash = table.index == CASH
    table = table.assign(
        sector=[known.get(ticker) or "unknown" for ticker in table.index],
        unscored=[reasons.get(ticker) for ticker in table.index],
    )
    for column in ("risk_class", "trailing_class", "sector"):
        table[column] = table[column].astype("str").fillna(UNSCORED).mask(cash, "cash")
    table.loc[cash, ["volatility", "risk_share"]] = 0.0
    return table.sort_values(["risk_share", "weight"], ascending=False, na_position="first")
