"""The risk report for a user's own holdings."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forwardcheck.cli.common import JsonOption, SourceOption, StoreOption
from forwardcheck.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def portfolio(
    holdings: Annotated[Path, typer.Argument(help="CSV or xlsx: tickers with shares, values or weights.")],
    as_json: JsonOption = False,
    out: Annotated[Path | None, typer.Option(help="Also write the report to this .html file.")] = None,
    store: StoreOption = None,
    source: SourceOption = None,
) -> None:
    """Report the risk of your own holdings. Nothing is written to the store."""
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: --out must end in .html.")
    from forwardcheck.portfolio.holdings import read_holdings
    from forwardcheck.readers.cells import Spelling
    from forwardcheck.record.opening import existing_ledger, frozen_suites
    from forwardcheck.settings import load_settings

    settings = load_settings(store=store, source=source)
    held = read_holdings(holdings, Spelling.of(settings))
    ledger = existing_ledger(settings)
    from forwardcheck.portfolio.review import review
    from forwardcheck.report.pages import render

    def findings(bars: "pd.DataFrame", days: "pd.DatetimeIndex") -> "pd.DataFrame":
        from forwardcheck.expectations import validate

        return validate(bars, days, suites=frozen_suites(ledger))

    found = review(held, ledger, settings, findings)
    if out:
        from forwardcheck.report.portfolio import write_portfolio

        write_portfolio(found, holdings.name, out)
        typer.echo(f"Report: {out}", err=True)
    typer.echo(json.dumps(found.summary, indent=2) if as_json else render("portfolio.txt", it=found.summary))
