"""Prefect's server on loopback. It lives only while its standard input is open.

It tells its parent its address and secret, or why it has none, in one line of JSON.
"""

import gc
import json
import os
import socket
import sys
import threading
from pathlib import Path

from forwardcheck.deployments.access import SECRET_FILE, stored_secret, taking_turns

ONE_RUN = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
}
STOP_SECONDS = 10


def main(port: int | None) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port or 0))
    except OSError as error:
        _tell(fault=error.strerror)
        return
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    defaults = (ONE_RUN if port is None else {}) | {
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": address,  # by default, any web page could start a run
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_UI_API_URL": "/api",
        "PREFECT_UI_STATIC_DIRECTORY": str(Path(os.getenv("PREFECT_HOME", "~/.prefect"), "ui").expanduser()),
    }
    os.environ.update(defaults | dict(os.environ))
    _serve(listener, address, one_run=port is None)


def _tell(**facts: str | None) -> None:
    print(json.dumps(facts), flush=True)


def _require_secret(address: str) -> None:
    """The user's own, if Prefect's settings have one."""
    from prefect.context import refresh_global_settings_context
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    chosen = settings.server.api.auth_string or settings.api.auth_string
    secret = chosen.get_secret_value() if chosen else stored_secret(settings.home)
    os.environ["PREFECT_SERVER_API_AUTH_STRING"] = secret
    refresh_global_settings_context()
    _tell(address=address, secret=secret, secret_file=None if chosen else str(settings.home / SECRET_FILE))


def _serve(listener: socket.socket, address: str, one_run: bool) -> None:
    migrating, server = threading.Lock(), None

    def stop_with_parent() -> None:
        sys.stdin.read()
        with migrating:  # half a migration would break every later start
            if server and server.started:
                server.should_exit = True
                threading.Event().wait(STOP_SECONDS)
            os._exit(0)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    gc.disable()  # nothing that is built now is garbage
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url:
        return
    _require_secret(address)  # requests wait in the socket's queue until the server is up
    import uvicorn
    from prefect.server.api.server import create_app

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            with taking_turns(settings.home), migrating:  # servers may share a database
                await super().startup(sockets)
            gc.freeze()
            gc.enable()

    app = create_app(ephemeral=one_run, final=True)
    server = Server(uvicorn.Config(app, log_level="error", lifespan="on"))
    server.run([listener])
    os._exit(0)  # all is written, and unloading Prefect takes a second


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
