"""Commands that add to a record between runs."""

from pathlib import Path
from typing import Annotated

import typer

import forwardcheck
from forwardcheck.cli.common import StoreOption, say


def submit(
    spec: str,
    forecaster: str,
    file: Annotated[Path, typer.Argument(help="A table of date, ticker and the forecast.")],
    store: StoreOption = None,
) -> None:
    """Hand in forecasts that were made elsewhere, before the next open."""
    say(*forwardcheck.open_record(store).submit(spec, forecaster, file).lines())


def withdraw(
    entry: Annotated[int, typer.Argument(help="Its number, from `forwardcheck export deliveries`.")],
    reason: Annotated[str, typer.Option(help="Why. Every later report lists it.")],
    store: StoreOption = None,
) -> None:
    """Void one delivery of bars or side tables. Nothing is deleted, and issued forecasts stay."""
    say(forwardcheck.open_record(store).withdraw(entry, reason))
