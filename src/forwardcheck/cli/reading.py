"""Commands that read a record and change nothing."""

import json
import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Annotated, Literal

import typer

import forwardcheck
from forwardcheck.cli.common import JsonOption, StoreOption, ledger_of
from forwardcheck.errors import InputError, StoreError


def status(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Freshness, verdicts and today's alerts. Exits with 1 when the record is stale."""
    from forwardcheck.report.pages import render

    standing = forwardcheck.open_record(store).status()
    typer.echo(json.dumps(standing, indent=2) if as_json else render("status.txt", summary=standing))
    if standing["cut"]:
        raise StoreError(standing["cut"])
    if standing["stale"]:
        raise StoreError(
            f"The record in {standing['store']} is stale. Bring it up to date with `forwardcheck run`."
        )


def report(
    store: StoreOption = None,
    open_it: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
) -> None:
    """Print the path of the latest report. One on S3 is downloaded first."""
    from forwardcheck.record.entries import Reported

    ledger = ledger_of(store)
    if (entry := ledger.last(Reported)) is None:
        raise StoreError(f"{ledger.store.location} has no report yet. Finish its first `forwardcheck run`.")
    page, path = ledger.get(entry, "index.html"), Path(ledger.store.location, entry.key("index.html"))
    if ledger.store.location.startswith("s3://"):
        path = Path(tempfile.mkdtemp(prefix="forwardcheck-"), "report.html")
        path.write_bytes(page)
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
