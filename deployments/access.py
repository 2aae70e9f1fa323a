"""Who may use a local Prefect server, and how its clients reach it."""

import os
import secrets
import sqlite3
import stat
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.request import getproxies

SECRET_FILE = "forwardcheck.secret"  # in PREFECT_HOME
LOOPBACK = ("127.0.0.1", "localhost")
TURN_SECONDS = 300


def stored_secret(home: Path) -> str:
    """Made on first use, and made again if others could have read it."""
    path = home / SECRET_FILE
    with taking_turns(home):
        if not (path.exists() and _is_private(path) and path.read_text().strip()):
            descriptor, draft = tempfile.mkstemp(dir=home)  # only its owner can read it
            with os.fdopen(descriptor, "w") as file:
                file.write(f"forwardcheck:{secrets.token_urlsafe()}\n")
            Path(draft).replace(path)
        return path.read_text().strip()


def _is_private(path: Path) -> bool:
    if os.name != "posix":
        return True  # the folder's access list decides
    found = path.stat()
    return found.st_uid == os.getuid() and not found.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


@contextmanager
def taking_turns(home: Path) -> Iterator[None]:
    """Among processes that share a PREFECT_HOME. SQLite's lock is portable, and dies with its process."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(home / "forwardcheck.lock", timeout=TURN_SECONDS)) as turn:
        turn.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def loopback_unproxied() -> Iterator[None]:
    """A proxy cannot reach this machine's loopback, and must not see the secret. Other hosts keep it."""
    proxies = getproxies()
    exempt = proxies.pop("no", "")
    changes = {}
    if proxies and exempt != "*":
        # With any such variable set, the system's own proxy settings are no longer read.
        changes = {f"{scheme}_proxy": address for scheme, address in proxies.items()}
        changes["no_proxy"] = ",".join(filter(None, [exempt, *LOOPBACK]))
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name, None)
        os.environ.update(before)
