"""Commands that keep a record running, and check one."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from forwardcheck.cli.common import SourceOption, StoreOption, exit_on_sigterm, say
from forwardcheck.deployments.server import prefect_server


def serve(
    store: StoreOption = None,
    source: SourceOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of the local Prefect server.")] = 4200,
    cron: Annotated[
        list[str] | None,
        typer.Option(
            help="When to run; may repeat. [default: Monday to Saturday, hourly from 06:05 to 09:05]"
        ),
    ] = None,
    timezone: Annotated[str, typer.Option(help="The schedule's time zone.")] = "America/New_York",
) -> None:
    """Run the daily flow on a schedule, and take triggers from Prefect's UI and CLI."""
    exit_on_sigterm()
    with prefect_server(port) as connect:
        from forwardcheck.deployments import serve as serving
        from forwardcheck.pipeline.notifying import failure_told
        from forwardcheck.pipeline.plan import plan_run
        from forwardcheck.settings import load_settings

        settings = load_settings(store=store, source=source)
        with failure_told(settings):
            location = plan_run(settings, [], may_register=False).ledger.store.location
            schedules = serving.schedules(cron or [], timezone)
            server = connect()
            served = serving.deploy(location, source, schedules)
            say(*serving.directions(server, served))
            serving.serve(served)


def verify(
    store: StoreOption = None,
    replay: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Also rebuild this day, refit included.")
    ] = None,
    root: Annotated[Path | None, typer.Option(help="The time-stamping authority's root, as PEM.")] = None,
) -> None:
    """Audit a store: its chain, objects, metrics and tokens. Exits with 1 on any fault."""
    from forwardcheck.audit.verification import audit
    from forwardcheck.report.pages import render
    from forwardcheck.settings import load_settings

    found = audit(load_settings(store=store, timestamp_root=root), replay.date() if replay else None)
    typer.echo(render("audit.txt", audit=found).rstrip())
    found.require_sound()
