"""The risk report for a user's own holdings."""

import json
from pathlib import Path
from typing import Annotated

import typer

from forwardcheck.cli.common import JsonOption, SourceOption, StoreOption
from forwardcheck.errors import InputError

AsOfOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="Report as on this day (YYYY-MM-DD), using nothing later.")
]
VsOption = Annotated[
    Path | None,
    typer.Option(metavar="HOLDINGS", help="A proposed book: what changes, and which trades do it."),
]
ForecasterOption = Annotated[
    list[str] | None,
    typer.Option(metavar="[SPEC/]NAME", help="Whose classes or alerts to show. [default: the leaders']"),
]


def portfolio(
    holdings: Annotated[Path, typer.Argument(help="CSV or xlsx: tickers with shares, values or weights.")],
    as_of: AsOfOption = None,
    vs: VsOption = None,
    forecaster: ForecasterOption = None,
    as_json: JsonOption = False,
    out: Annotated[Path | None, typer.Option(help="Also write the report to this .html file.")] = None,
    store: StoreOption = None,
    source: SourceOption = None,
) -> None:
    """Forecast the risk of your own holdings. Nothing is written to the store."""
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: --out must end in .html.")
    from forwardcheck.portfolio.review import review
    from forwardcheck.record.opening import existing_ledger
    from forwardcheck.report.pages import render
    from forwardcheck.settings import load_settings

    settings = load_settings(store=store, source=source)
    found = review(
        holdings, existing_ledger(settings), settings, as_of=as_of, vs=vs, forecaster=forecaster or ()
    )
    if out:
        from forwardcheck.report.portfolio import write_portfolio

        write_portfolio(found, holdings.name, out)
        typer.echo(f"Report: {out}", err=True)
    if as_json:
        typer.echo(json.dumps(found.summary, indent=2))
    else:
        # Making thousands of unprinted days fit for a terminal would take a tenth of the command's time.
        brief = found.summary | {"backtest": found.summary["backtest"] | {"days": []}}
        typer.echo(render("portfolio.txt", it=brief))
