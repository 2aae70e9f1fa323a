"""Commands that need no store."""

from pathlib import Path
from typing import Annotated

import typer

import forwardcheck
from forwardcheck.cli.common import SourceOption, show_progress

OutOption = Annotated[Path, typer.Option(help="The folder to write to.")]


def validate(
    source: Annotated[str, typer.Argument(help="A file or folder of bars, or any other source.")],
    out: OutOption,
    calendar: Annotated[
        str | None,
        typer.Option(help="An exchange_calendars code, such as XNYS, or observed. [default: inferred]"),
    ] = None,
) -> None:
    """Read and check bars: writes bars.csv as read, findings.csv and index.html."""
    show_progress()
    typer.echo(forwardcheck.validate(source, calendar=calendar, out=out).outline)


def study(
    spec: Annotated[str, typer.Argument(help="A shipped spec or a file.")],
    out: OutOption,
    source: SourceOption = None,
) -> None:
    """Walk a spec forward before its cutoff: writes index.html, metrics.csv, constants.csv and forecasts."""
    show_progress()
    forwardcheck.study(spec, source=source, out=out)
    typer.echo(out / "index.html")
