"""Serves the flows: the daily one on a schedule, and all three for triggers by hand."""

import re
from collections.abc import Sequence
from typing import Any

from prefect import Flow
from prefect import serve as serve_deployments
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from forwardcheck.errors import InputError
from forwardcheck.flows.daily import daily
from forwardcheck.flows.study import study
from forwardcheck.flows.verify import verify

# An hour after the close has settled, and again before the open. The second try usually finds nothing to do.
CRONS = ("30 17 * * 1-5", "0 7 * * 1-5")


def deployments(store: str, source: str | None, crons: Sequence[str], zone: str) -> list[RunnerDeployment]:
    """They are named after the store, so that several stores can share a Prefect server."""
    name = re.sub(r"[^\w.-]+", "-", store.rstrip("/").rpartition("/")[2]).strip(".") or "store"

    def deployed(flow: Flow[..., Any], parameters: dict[str, Any], **options: Any) -> RunnerDeployment:
        return RunnerDeployment.from_flow(
            flow, name, parameters=parameters, entrypoint_type=EntrypointType.MODULE_PATH, **options
        )

    try:
        schedules = [Cron(cron, timezone=zone) for cron in crons or CRONS]
        scheduled = deployed(daily, {"store": store, "source": source}, schedules=schedules)
    except ValueError:
        raise InputError(
            f"{', '.join(crons or CRONS)} in {zone} is not a schedule. "
            'Write one like --cron "30 17 * * 1-5" --timezone America/New_York.'
        ) from None
    return [scheduled, deployed(study, {"source": source}), deployed(verify, {"store": store})]


def serve(served: Sequence[RunnerDeployment]) -> None:
    """Schedules stay on after a stop, so that a run missed meanwhile starts as soon as this does again."""
    serve_deployments(*served, limit=1, pause_on_shutdown=False, print_starting_message=False)
