"""Gives a command a Prefect server: the configured one, or else one of its own on loopback.

Prefect would start a temporary server by itself, but only after all imports and without a password,
and it would outlive a kill.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from http import HTTPStatus
from typing import IO, NamedTuple
from urllib.parse import urlsplit

import forwardcheck.flows  # noqa: F401  (its defaults must be set before Prefect loads)
from forwardcheck.deployments.access import LOOPBACK, SECRET_FILE, loopback_unproxied, stored_secret
from forwardcheck.errors import ForwardcheckError, InputError

STARTUP_SECONDS = 300


class Server(NamedTuple):
    ui: str
    api: str
    secret_file: str | None = None  # None if access is as the user set it up


@contextmanager
def prefect_server(port: int | None = None) -> Iterator[Callable[[], Server]]:
    """Starts the server at once, and gives a function that waits for it and has Prefect use it.

    With a port, the server has a UI and a scheduler. Without, it has only what one run needs.
    Afterwards the environment and Prefect's settings are as they were.
    """
    with ExitStack() as stack:
        stack.enter_context(loopback_unproxied())
        own = None if os.environ.get("PREFECT_API_URL") else stack.enter_context(_process(port))
        yield partial(_connect, own, stack)


@contextmanager
def _process(port: int | None) -> Iterator[IO[str]]:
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
            yield process.stdout
        finally:
            process.stdin.close()
            process.wait()


def _connect(own: IO[str] | None, stack: ExitStack) -> Server:
    from prefect.settings import get_current_settings

    # A profile can name a server too.
    if configured := get_current_settings().api.url or os.environ.get("PREFECT_API_URL"):
        return _configured(configured, stack)
    assert own
    return _own(own, stack)


def _configured(api: str, stack: ExitStack) -> Server:
    from prefect import get_client
    from prefect.settings import temporary_settings

    settings = stack.enter_context(temporary_settings({"api.url": api}))
    if get_client(sync_client=True).api_healthcheck():
        raise ForwardcheckError(
            "The Prefect server at PREFECT_API_URL does not answer. Start it, or unset that setting."
        )
    server = Server(str(settings.ui_url), api)
    if not _is_refused():
        return server
    secret_file = settings.home / SECRET_FILE
    if urlsplit(api).hostname in LOOPBACK and secret_file.exists():  # it may be this user's `serve`
        _use(api, stored_secret(settings.home), stack)
        if not _is_refused():
            return server._replace(secret_file=str(secret_file))
    raise ForwardcheckError(
        "The Prefect server at PREFECT_API_URL wants another password. Set PREFECT_API_AUTH_STRING to it."
    )


def _is_refused() -> bool:
    from prefect import get_client
    from prefect.exceptions import PrefectHTTPStatusError

    try:
        get_client(sync_client=True).request("GET", "/hello")
    except PrefectHTTPStatusError as error:
        return bool(error.response.status_code == HTTPStatus.UNAUTHORIZED)
    return False


def _own(process: IO[str], stack: ExitStack) -> Server:
    import httpx
    from prefect.settings import get_current_settings

    try:
        told = json.loads(process.readline())
        if "fault" in told:
            raise InputError(
                f"Prefect's server cannot listen on 127.0.0.1: {told['fault']}. Choose another --port."
            )
        server = Server(told["address"], f"{told['address']}/api", told["secret_file"])
        httpx.get(f"{server.api}/health", timeout=STARTUP_SECONDS, trust_env=False)
    except (json.JSONDecodeError, httpx.TransportError):
        raise ForwardcheckError(
            f"Prefect's server did not start. Check that PREFECT_HOME ({get_current_settings().home}) can be "
            "written. Its prefect.db holds only the history of runs, and may be deleted."
        ) from None
    _use(server.api, told["secret"], stack)
    return server


def _use(api: str, secret: str, stack: ExitStack) -> None:
    from prefect.settings import temporary_settings

    stack.enter_context(temporary_settings({"api.url": api, "api.auth_string": secret}))
    stack.callback(_send_what_is_queued)


def _send_what_is_queued() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # Under a running event loop, as in a notebook, draining would not wait.
    with ThreadPoolExecutor(1) as thread:
        for worker in (APILogWorker, EventsWorker):
            thread.submit(worker.drain_all).result()
