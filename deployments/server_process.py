"""Prefect's server on loopback. It prints its address, and lives only while its standard input is open."""

import gc
import os
import socket
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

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
        print(error.strerror)
        return
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(address, flush=True)  # requests wait in the socket's queue until the server is up
    defaults = (ONE_RUN if port is None else {}) | {
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": address,  # by default, any web page could start a run
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_UI_API_URL": "/api",
        "PREFECT_UI_STATIC_DIRECTORY": str(Path(os.getenv("PREFECT_HOME", "~/.prefect"), "ui").expanduser()),
    }
    os.environ.update(defaults | dict(os.environ))
    _serve(listener, one_run=port is None)


def _serve(listener: socket.socket, one_run: bool) -> None:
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
    import uvicorn
    from prefect.server.api.server import create_app

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            # Servers that share a database take turns. SQLite's lock is portable, and dies with its process.
            with closing(sqlite3.connect(settings.home / "forwardcheck.lock", timeout=300)) as turn:
                turn.execute("BEGIN EXCLUSIVE")
                with migrating:
                    await super().startup(sockets)
            gc.freeze()
            gc.enable()

    settings.home.mkdir(parents=True, exist_ok=True)
    app = create_app(ephemeral=one_run, final=True)
    server = Server(uvicorn.Config(app, log_level="error", lifespan="on"))
    server.run([listener])
    os._exit(0)  # all is written, and unloading Prefect takes a second


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
