"""Gives a command a Prefect server: the configured one, or else one of its own on loopback.

Prefect would start a temporary server by itself, but only after all imports, and it would outlive a kill.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import forwardcheck.flows  # noqa: F401  (its defaults must be set before Prefect loads)
from forwardcheck.errors import ForwardcheckError, InputError

STARTUP_SECONDS = 300


@contextmanager
def prefect_server(port: int | None = None) -> Iterator[Callable[[], str]]:
    """Starts the server at once, and gives a function that waits for it and returns its UI's address.

    With a port, the server has a UI and a scheduler. Without, it has only what one run needs.
    """
    with ExitStack() as stack:
        own = None if os.environ.get("PREFECT_API_URL") else stack.enter_context(_process(port))
        yield partial(_connect, own, stack)


@contextmanager
def _process(port: int | None) -> Iterator[str]:
    """Closing its input stops it. It has its own session, so that Ctrl-C does not stop it before the run."""
    program = [sys.executable, "-P", "-m", "forwardcheck.deployments.server_process"]
    with subprocess.Popen(
        [*program, *([] if port is None else [str(port)])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        try:
            yield process.stdout.readline().strip()
        finally:
            process.stdin.close()
            process.wait()


def _connect(own: str | None, stack: ExitStack) -> str:
    import httpx
    from prefect import get_client
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

    if own is None or get_current_settings().api.url:  # a profile can name a server too
        if get_client(sync_client=True).api_healthcheck():
            raise ForwardcheckError(
                "The Prefect server at PREFECT_API_URL does not answer. Start it, or unset that setting."
            )
        return str(get_current_settings().ui_url)
    if not own.startswith("http://"):
        raise InputError(f"Prefect's server cannot listen on 127.0.0.1: {own}. Choose another --port.")
    try:
        httpx.get(f"{own}/api/health", timeout=STARTUP_SECONDS, trust_env=False)
    except httpx.TransportError:
        raise ForwardcheckError(
            f"Prefect's server did not start. Check that PREFECT_HOME ({get_current_settings().home}) can be "
            "written. Its prefect.db holds only the history of runs, and may be deleted."
        ) from None
    stack.enter_context(temporary_settings({PREFECT_API_URL: f"{own}/api"}))
    for worker in (EventsWorker, APILogWorker):
        stack.callback(worker.drain_all)
    return own
