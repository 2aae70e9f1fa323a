"""From a file to holdings: find its tables, type their rows, tell what each is, and check the sums."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.portfolio.holdings import sums
from forwardcheck.portfolio.holdings.currencies import DOLLARS, PENCE, in_one_currency, require_priceable
from forwardcheck.portfolio.holdings.headings import SIZES
from forwardcheck.portfolio.holdings.identity import by_the_file
from forwardcheck.portfolio.holdings.kinds import CASH, NOTIONAL, contract_kinds
from forwardcheck.portfolio.holdings.lines import classified
from forwardcheck.portfolio.holdings.listings import listed_at
from forwardcheck.portfolio.holdings.rows import read_rows
from forwardcheck.portfolio.holdings.statement import Statement, read_statement
from forwardcheck.readers.cells import Spelling, read_numbers, refuse_any
from forwardcheck.readers.tables import UNSETTLED, naming

MAX_LEVERAGE = 4  # gross over net value, beyond which net value is no base for weights
DESCRIBED = ["ticker", *SIZES, "price", "stated_price", "contract", "unnamed", "account_currency"]


@dataclass(frozen=True)
class Holdings:
    rows: pd.DataFrame  # DESCRIBED and where it is listed, for each line of the file; cash is CASH
    basis: str  # what sizes a holding: `value`, `weight` or `shares`
    notes: list[str]  # how anything open to doubt was read

    def symbols(self, calendar: str) -> list[str]:
        """Those that may be securities of a store with this calendar."""
        rows = by_the_file(self.rows, calendar)
        return [ticker for ticker in rows.loc[rows["unscored"].isna(), "ticker"].unique() if ticker != CASH]


def read_holdings(path: Path, spelling: Spelling = UNSETTLED) -> Holdings:
    with naming(path):
        statement = read_statement(path, spelling)
        table = pd.concat([read_rows(sheet, spelling) for sheet in statement.sheets]).sort_index()
        table["section"] = np.searchsorted(statement.starts, table.index)
        table, left_out = classified(table)
        table["stated_price"] = table["price"].fillna(
            (table["value"] / table["shares"]).replace(np.inf, None)
        )
        table = in_one_currency(table, with_balances=bool(statement.cash))
        held = table[table["total"] == ""]
        basis = _basis(held)
        for size in dict.fromkeys([basis, "value"]):
            sums.require_totals(table, size, statement.starts)
        held = held.assign(contract=contract_kinds(held))
        if basis == "weight":
            held["weight"] /= _weight_unit(held)
            sums.require_one_whole(held)
        else:
            held = _checked_values(held, statement, spelling)
    return Holdings(_described(held), basis, [*_notes(held, basis), *statement.notes, *left_out])


def _basis(held: pd.DataFrame) -> str:
    """The column that sizes most holdings; among equals, the one that needs the least guessing."""
    return str(held.loc[held["cash"].all() | ~held["cash"], SIZES].count().idxmax())


def _checked_values(held: pd.DataFrame, statement: Statement, spelling: Spelling) -> pd.DataFrame:
    cells = held["value_written"].rename(held["value_heading"].max())
    refuse_any(cells.str.contains("%"), cells, "is no amount of money. Head that column weight.")
    require_priceable(held)
    sums.require_percentages(held)
    # Beside a multiplier, a future's value is what it controls, and no part of the account's worth.
    notional = held["contract"].isin(NOTIONAL) & (held["multiplier"] != "")
    held = held.assign(value=held["value"].mask(notional, 0.0))
    stated = pd.Series(statement.cash | statement.totals, dtype="str", name="of titles")
    _, amounts = read_numbers([cells, stated], bool(spelling.decimal_comma))
    cash = amounts[list(statement.cash)].dropna()
    if len(cash) and not held["cash"].any():
        blank = dict.fromkeys(held.select_dtypes("str"), "") | {"unnamed": False, "section": 0}
        lines = pd.DataFrame(blank | {"ticker": CASH, "cash": True, "value": cash})
        held = pd.concat([held, lines])
    if statement.totals:
        sums.require_whole(held, amounts[list(statement.totals)].dropna())
    return held


def _weight_unit(held: pd.DataFrame) -> float:
    """What the weights of a whole portfolio would sum to. A heading cannot tell: a sheet holds 5% as 0.05."""
    weights, cells = held["weight"], held["weight_written"].rename(held["weight_heading"].max())
    marked = cells.str.contains("%")
    if marked.any():
        refuse_any(~marked & (weights.abs() > 0), cells, "lacks the % that other weights have. Add it.")
        return 1
    net, gross = weights.sum(), weights.abs().sum()
    for unit in (1, 100):
        if abs(net) < 2 * unit and unit / 10 <= gross <= MAX_LEVERAGE * unit:
            return unit
    raise InputError(
        f"column {cells.name} sums to {net:,.6g}, which is near neither 1 nor 100. "
        "Write each weight with a % sign, or head the column value or shares."
    )


def _described(held: pd.DataFrame) -> pd.DataFrame:
    """`account_currency` is any but the dollar that a line is priced or valued in."""
    marks = held[["price_mark", "currency", "value_mark"]]
    currency = marks.mask(marks.isin(["", DOLLARS])).bfill(axis=1)["price_mark"].fillna("").astype("str")
    rows = held.assign(
        ticker=held["ticker"].mask(held["cash"], CASH),
        stated_price=held["stated_price"].mask(held["price_mark"] == PENCE, held["stated_price"] / 100),
        account_currency=currency,
    )
    return rows[DESCRIBED].join(listed_at(held))


def _notes(held: pd.DataFrame, basis: str) -> list[str]:
    cash = held.loc[held["cash"], "ticker"].unique()
    notes = [f"Read as cash: {', '.join(cash)}."] if len(cash) else []
    heading = held["value_heading"].max()
    if basis == "value" and heading.lower() == "amount":
        notes.append(f"{heading} was read as money. If it counts shares, head it shares.")
    return notes
