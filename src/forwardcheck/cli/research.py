"""Commands that need no store."""

from pathlib import Path
from typing import Annotated

import typer

from forwardcheck.cli.common import SourceOption, show_progress
from forwardcheck.deployments.server import prefect_server

OutOption = Annotated[Path, typer.Option(help="The folder to write to.")]


def validate(
    source: Annotated[str, typer.Argument(help="A file or folder of bars, or any other source.")],
    out: OutOption,
    calendar: Annotated[str, typer.Option(help="An exchange_calendars code, such as XNYS.")] = "observed",
) -> None:
    """Read and check bars: writes bars.csv as read, findings.csv and index.html."""
    show_progress()
    from forwardcheck.expectations.inspection import checked, read_source
    from forwardcheck.report.validation import require_apart, write_validation, writing_bars
    from forwardcheck.settings import load_settings

    require_apart(source, out)
    settings = load_settings()
    as_read, market = read_source(source, calendar, settings)
    with writing_bars(as_read, market.simulated, out):
        outcome = write_validation(source, as_read, checked(market, settings), out)
    typer.echo(outcome)


def study(
    spec: Annotated[str, typer.Argument(help="A shipped spec or a file.")],
    out: OutOption,
    source: SourceOption = None,
) -> None:
    """Walk a spec forward before its cutoff: writes index.html, metrics.csv, constants.csv and forecasts."""
    show_progress()
    with prefect_server() as connect:
        from forwardcheck.flows.study import checked_input
        from forwardcheck.flows.study import study as study_flow

        checked_input(spec, str(out), source)  # bad input need not wait for the server
        connect()
        study_flow(spec, str(out), source)
    typer.echo(out / "index.html")
