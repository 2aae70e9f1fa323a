"""Commands that extend a record."""

import tempfile
from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import typer

import forwardcheck
from forwardcheck.cli.common import SourceOption, StoreOption, say, show_progress
from forwardcheck.errors import ForwardcheckError


def run(
    spec: Annotated[
        list[str] | None,
        typer.Option(
            help="A shipped spec or a file; may repeat. [default: those registered, else the US three]"
        ),
    ] = None,
    source: SourceOption = None,
    store: StoreOption = None,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Stop after this day.")] = None,
    register: Annotated[bool, typer.Option("--register", help="Freeze your own spec in this store.")] = False,
    accept_change: Annotated[
        str | None, typer.Option(metavar="REASON", help="Go on although new code changes past results.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would happen; write nothing.")
    ] = False,
) -> None:
    """Pull, validate, fit, forecast and report, from wherever the store stands."""
    show_progress()
    from forwardcheck.settings import load_settings

    settings, last = load_settings(source=source, store=store), until.date() if until else None
    if not dry_run:
        _run_flow(spec or [], source, settings.store, last, register, accept_change)
        return
    from forwardcheck.pipeline.dry_run import dry_run as probe
    from forwardcheck.pipeline.plan import plan_run

    lines, failures = probe(plan_run(settings, spec or [], register, last, accept_change))
    say(*lines)
    if failures:
        raise ForwardcheckError("\n".join(failure.message for failure in failures))


def demo(store: Annotated[str, typer.Option(help="The demo's own store.")] = "forwardcheck-demo") -> None:
    """Run the daily flow on a small simulated market, and print the report's path."""
    show_progress()
    from forwardcheck.specs import demo as small
    from forwardcheck.specs.catalog import default_specs, to_toml

    with tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, f"{spec.name}.toml"): spec for spec in map(small.shrunk, default_specs())}
        for path, spec in files.items():
            path.write_text(to_toml(spec), "utf-8")
        _run_flow([str(path) for path in files], small.SOURCE, store, small.END, register=True)


def _run_flow(
    specs: list[str],
    source: str | None,
    store: str,
    until: date | None,
    register: bool,
    accept: str | None = None,
) -> None:
    outcome = forwardcheck.run(
        specs, source=source, store=store, until=until, register=register, accept_change=accept
    )
    standing = outcome.record.status()
    news = "Up to date" if outcome.added else "Nothing new: the record already stands"
    typer.echo(
        f"{news} through {standing['through']}{' (simulated market)' if standing['simulated'] else ''}."
    )
    say(*outcome.remarks, f"Report: {standing['report']}")
