"""Commands that read a record and change nothing."""

import json
import sys
import tempfile
import webbrowser
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

import forwardcheck
from forwardcheck.cli.common import JsonOption, StoreOption, ledger_of
from forwardcheck.errors import InputError, StoreError


def status(
    store: StoreOption = None,
    as_json: JsonOption = False,
    everything: Annotated[bool, typer.Option("--all", help="Every spec, claim and alert.")] = False,
) -> None:
    """Freshness, today's signals and each study's standing. Exits with 1 when the record is stale."""
    from forwardcheck.report.pages import render
    from forwardcheck.results.status import status

    standing = status(ledger_of(store))
    if as_json:
        typer.echo(json.dumps(standing.model_dump(mode="json"), indent=2))
    else:
        typer.echo(render("status_all.txt" if everything else "status.txt", summary=standing).rstrip())
    if standing.cut:
        raise StoreError(standing.cut)
    if standing.stale:
        raise StoreError(
            f"The record in {standing.store} is stale. Bring it up to date with `forwardcheck run`."
        )


def report(
    store: StoreOption = None,
    open_it: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    through: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="The last report whose bars end on this day, or before."),
    ] = None,
) -> None:
    """Print the path of the latest report. One on S3 is downloaded first, with those that it links to."""
    from forwardcheck.record.entries import Reported
    from forwardcheck.report.download import PAGE, download

    ledger = ledger_of(store)
    location, reports = ledger.store.location, ledger.find(Reported)
    if not reports:
        raise StoreError(f"{location} has no report yet. Finish its first `forwardcheck run`.")
    chosen = [entry for entry in reports if through is None or entry.details.through <= through.date()]
    if not chosen:
        first = min(entry.details.through for entry in reports)
        raise InputError(
            f"The first report of {location} is through {first}. Choose that day or a later one."
        )
    if location.startswith("s3://"):
        path = download(ledger, chosen[-1], Path(tempfile.mkdtemp(prefix="forwardcheck-")))
    else:
        ledger.get(chosen[-1], PAGE)  # refuses a page that was altered
        path = Path(location, chosen[-1].key(PAGE))
    typer.echo(path)
    if open_it:
        webbrowser.open(path.as_uri())


def export(
    table: Literal[
        "bars", "findings", "forecasts", "metrics", "books", "positions", "verdicts", "sectors", "deliveries"
    ],
    spec: Annotated[str | None, typer.Option(help="Only this spec's rows.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A .csv or .parquet file. [default: standard output]")
    ] = None,
    store: StoreOption = None,
) -> None:
    """Write one of the record's tables."""
    if out and out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{out}: --out must end in .csv or .parquet.")
    rows = forwardcheck.open_record(store).table(table, spec)
    from forwardcheck.report.files import write_csv, write_table

    if out:
        write_table(rows, out)
    else:
        write_csv(rows, sys.stdout.buffer)
