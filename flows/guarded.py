"""Flows that are safe to call from Python, where Prefect alone would start a server without a password."""

from collections.abc import Callable
from typing import Any

from prefect import Flow
from prefect.settings import get_current_settings

from forwardcheck.deployments.access import loopback_unproxied
from forwardcheck.deployments.server import prefect_server
from forwardcheck.redaction import Parameters, Result, concealed


class GuardedFlow(Flow[Parameters, Result]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if get_current_settings().api.url:
            with loopback_unproxied():
                return super().__call__(*args, **kwargs)
        with prefect_server() as connect:
            connect()
            return super().__call__(*args, **kwargs)

    def with_options(self, **options: Any) -> Flow[Parameters, Result]:
        changed = super().with_options(**options)
        changed.__class__ = type(self)  # Prefect always makes a plain Flow
        return changed


def guarded_flow(
    name: str, **options: Any
) -> Callable[[Callable[Parameters, Result]], Flow[Parameters, Result]]:
    """Prefect's `flow`, which keeps no result and lets no key into an error."""
    return lambda function: GuardedFlow(concealed(function), name=name, persist_result=False, **options)
