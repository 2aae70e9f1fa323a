"""Serves the flows: the daily one on a schedule, and all three for triggers by hand."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from prefect import Flow, get_client
from prefect import serve as serve_deployments
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from forwardcheck.cache import sha256
from forwardcheck.deployments.access import taking_turns
from forwardcheck.deployments.server import Server
from forwardcheck.errors import InputError
from forwardcheck.flows.daily import daily
from forwardcheck.flows.study import study
from forwardcheck.flows.verify import verify

# Yahoo's day is final at 06:00 in New York, and its forecasts are due by the 09:30 open. Later tries pick up
# late names. Saturday's leave a weekend to mend what went wrong on Friday.
CRONS = ("5 6-9 * * 1-6",)


def schedules(crons: Sequence[str], zone: str) -> list[CronSchedule]:
    try:
        return [CronSchedule(cron=cron, timezone=zone) for cron in crons or CRONS]
    except ValueError:
        raise InputError(
            f"{', '.join(crons or CRONS)} in {zone} is not a schedule. "
            f'Write one like --cron "{CRONS[0]}" --timezone America/New_York.'
        ) from None


def deployments(
    name: str, store: str, source: str | None, when: list[CronSchedule]
) -> list[RunnerDeployment]:
    def deployed(flow: Flow[..., Any], parameters: dict[str, Any], **options: Any) -> RunnerDeployment:
        return RunnerDeployment.from_flow(
            flow, name, parameters=parameters, entrypoint_type=EntrypointType.MODULE_PATH, **options
        )

    return [
        deployed(daily, {"store": store, "source": source}, schedules=when),
        deployed(study, {"source": source}),
        deployed(verify, {"store": store}),
    ]


def deploy(store: str, source: str | None, when: list[CronSchedule]) -> list[RunnerDeployment]:
    """Under a name that no other store has on this server: a deployment replaces any of its name."""
    with taking_turns(get_current_settings().home):
        served = deployments(_name_for(store), store, source, when)
        for deployment in served:
            deployment.apply()
    return served


def _name_for(store: str) -> str:
    short = re.sub(r"[^\w.-]+", "-", store.rpartition("/")[2]).strip(".") or "store"
    long = f"{short}-{sha256(store.encode())[:8]}"
    keeps_long = _store_of(long) == store
    return long if keeps_long or _store_of(short) not in (None, store) else short


def _store_of(name: str) -> str | None:
    """None if the name is free."""
    try:
        found = get_client(sync_client=True).read_deployment_by_name(f"{daily.name}/{name}")
    except ObjectNotFound:
        return None
    return str(found.parameters.get("store"))


def directions(server: Server, served: Sequence[RunnerDeployment]) -> list[str]:
    """The secret itself is never printed: a service's output ends up in logs."""
    names = [f"{each.flow_name}/{each.name}" for each in served]
    lines = [f"Prefect's UI: {server.ui}"]
    variables = f"PREFECT_API_URL={shlex.quote(server.api)}"
    if server.secret_file:
        lines.append(f"Sign in with the whole line in {server.secret_file}")
        variables += f' PREFECT_API_AUTH_STRING="$(cat {shlex.quote(server.secret_file)})"'
    return [
        *lines,
        *(f"Serving {name}" for name in names),
        "To trigger a flow from another terminal:",
        f"  export {variables}",
        f"  prefect deployment run {names[0]}",
    ]


def serve(served: Sequence[RunnerDeployment]) -> None:
    """Schedules stay on after a stop, so that a run missed meanwhile starts as soon as this does again."""
    serve_deployments(*served, limit=1, pause_on_shutdown=False, print_starting_message=False)
