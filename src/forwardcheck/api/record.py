"""A store, for notebooks and scripts."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from forwardcheck.api.inputs import Location, Table, as_file
from forwardcheck.record.opening import existing_ledger
from forwardcheck.record.pointer import require_writable
from forwardcheck.settings import Settings, load_settings
from forwardcheck.store.ledger import Ledger, Raced

if TYPE_CHECKING:
    import pandas as pd

    from forwardcheck.pipeline.submitting import Receipt
    from forwardcheck.portfolio.review import Review

Holdings: TypeAlias = "Table | Mapping[str, Any]"
Result = TypeVar("Result")


def open_record(store: Location | None = None) -> "Record":
    """Opens a store. Reading it writes nothing, and loads no Prefect.

    Args:
        store: A folder or `s3://bucket/prefix`. Left out: the `store` setting.

    Example:
        >>> record = forwardcheck.open_record("forwardcheck-store")
        >>> record.forecasts("risk-class").groupby("forecaster").size()
    """
    settings = load_settings(store=store and os.fspath(store))
    location = existing_ledger(settings).store.location  # absolute, should the working folder change
    return Record(settings.model_copy(update={"store": location}))


@dataclass(frozen=True, repr=False)
class Record:
    """A store's tables, as `forwardcheck export` gives them. Each call reads the store as it then stands.

    Where a method takes `spec`, that is one spec's name, and None gives all. Returns, weights and
    probabilities are fractions: 0.01 is 1%. Tables of a simulated market end with a column `simulated`.
    """

    settings: Settings

    def __repr__(self) -> str:
        return f"Record({self.settings.store!r})"

    @property
    def ledger(self) -> Ledger:
        return existing_ledger(self.settings)

    def status(self) -> dict[str, Any]:
        """Freshness, standings and today's alerts, as `forwardcheck status --json` gives them."""
        from forwardcheck.results.status import status

        return status(self.ledger).model_dump(mode="json")

    def table(self, name: str, spec: str | None = None) -> "pd.DataFrame":
        """The table of that name: any of those that have a method below."""
        from forwardcheck.results.export import export_table

        return export_table(self.ledger, name, spec, self.settings.modules)

    def forecasts(self, spec: str | None = None) -> "pd.DataFrame":
        """One row for each forecaster, date and ticker: the forecast, its `outcome` and its `grade`.

        `date` is the last bar that the forecast read. `outcome` is empty until it is known.

        Example:
            >>> rows = record.forecasts("risk-class").dropna(subset="outcome")
            >>> (rows["predicted"] == rows["outcome"]).groupby(rows["forecaster"]).mean()
        """
        return self.table("forecasts", spec)

    def metrics(self, spec: str | None = None) -> "pd.DataFrame":
        """One row for each `subject` (a forecaster or book), `scope` and `metric`, with a 95% interval.

        Example:
            >>> record.metrics("crash-overlay").query("scope == 'live' and metric == 'brier'")
        """
        return self.table("metrics", spec)

    def verdicts(self, spec: str | None = None) -> "pd.DataFrame":
        """One row for each claim and `scope` (all days, or live ones). `estimate` is the mean daily edge.

        Example:
            >>> record.verdicts()[["spec", "claim", "scope", "so_far", "verdict"]]
        """
        return self.table("verdicts", spec)

    def books(self, spec: str | None = None) -> "pd.DataFrame":
        """Each simulated book's daily `return` after costs, `exposure`, `turnover` and `cost`.

        Example:
            >>> record.books("risk-class").pivot(index="date", columns="book", values="return")
        """
        return self.table("books", spec)

    def positions(self, spec: str | None = None) -> "pd.DataFrame":
        """Each tradable book's latest order: target `weight`, `held` and `trade`, as shares of its value."""
        return self.table("positions", spec)

    def findings(self) -> "pd.DataFrame":
        """What validation found, by date and ticker, with the `action` taken."""
        return self.table("findings")

    def bars(self) -> "pd.DataFrame":
        """The stored bars, defects included. Prices hold splits and dividends; `traded_close` does not."""
        return self.table("bars")

    def sectors(self) -> "pd.DataFrame":
        """Each ticker's `sector` and `instrument_type`. Empty if the source gave none."""
        return self.table("sectors")

    def deliveries(self) -> "pd.DataFrame":
        """Each ledger `entry` that brought bars or side tables, and whether it is `withdrawn`."""
        return self.table("deliveries")

    def submit(self, spec: str, forecaster: str, forecasts: Table) -> "Receipt":
        """Hands in forecasts that were made elsewhere. They may be replaced until the next open.

        Args:
            spec: A registered spec.
            forecaster: One of its forecasters of kind `submitted`.
            forecasts: A file or DataFrame of `date` (the last bar read), `ticker`, and what the label needs:
                `p_CLASS` columns as fractions, a `score`, or the label's numbers.

        Raises:
            ForwardcheckError: With each refused row and its reason. Nothing is stored then.

        Example:
            >>> record.submit("desk", "desk", frame).missing
        """
        from forwardcheck.pipeline.submitting import submit
        from forwardcheck.pipeline.witnessing import witness_head
        from forwardcheck.report.index import point_to_latest

        with as_file(forecasts, "forecasts") as path:
            receipt = self._write(lambda ledger: submit(ledger, spec, forecaster, Path(path), self.settings))
        self._write(lambda ledger: witness_head(ledger, self.settings))
        self._write(point_to_latest)  # or the entry could be cut off without trace
        return receipt

    def withdraw(self, entry: int, reason: str) -> str:
        """Voids one of the `deliveries`, and says what to do next. Issued forecasts stay."""
        from forwardcheck.pipeline.withdrawing import withdraw

        return withdraw(self.ledger, entry, reason)

    def _write(self, action: Callable[[Ledger], Result]) -> Result:
        """Again on the ledger as it then stands, whenever a run has got in first."""
        while True:
            ledger = self.ledger
            require_writable(ledger)
            with suppress(Raced):
                return action(ledger)

    def portfolio(
        self,
        holdings: Holdings,
        *,
        as_of: date | str | None = None,
        vs: "Holdings | None" = None,
        forecaster: str | Sequence[str] = (),
    ) -> "Review":
        """The forecast risk of your own holdings. Its `summary` is what `portfolio --json` prints.

        Args:
            holdings: A file or a DataFrame of tickers with shares, values or weights, or a dict of weights.
            as_of: Use nothing dated after this day. Left out: the store's last.
            vs: A proposed book to compare with, given in the same way.
            forecaster: NAME or SPEC/NAME of those whose classes or alerts to show, in place of the leaders.

        Example:
            >>> record.portfolio({"AAPL": 0.6, "KO": 0.4}).summary["var_99"]
        """
        from forwardcheck.portfolio.review import review

        with ExitStack() as files:
            held = Path(files.enter_context(as_file(_holdings_table(holdings), "holdings")))
            proposed = (
                None if vs is None else Path(files.enter_context(as_file(_holdings_table(vs), "proposal")))
            )
            return review(held, self.ledger, self.settings, as_of=as_of, vs=proposed, forecaster=forecaster)


def _holdings_table(holdings: Holdings) -> Table:
    import pandas as pd

    if not isinstance(holdings, Mapping | pd.Series):
        return holdings
    given = dict(holdings)
    if any(map(pd.api.types.is_list_like, given.values())):
        return pd.DataFrame(given)
    return pd.DataFrame({"ticker": list(given), "weight": list(given.values())})
