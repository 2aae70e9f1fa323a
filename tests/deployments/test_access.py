import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import proxy_bypass

import pytest

from forwardcheck.deployments.access import SECRET_FILE, loopback_unproxied, stored_secret
from tests.services import free_port

NOTEBOOK = """
import asyncio, os
import httpx
from forwardcheck.deployments.server import prefect_server
from forwardcheck.flows.guarded import guarded_flow
from prefect import get_client, get_run_logger
from prefect.settings import get_current_settings, temporary_settings

@guarded_flow("probe")
def probe():
    get_run_logger().warning("probed")
    api = get_current_settings().api.url
    return httpx.post(f"{api}/flows/filter").status_code

async def cells():
    before = dict(os.environ), get_current_settings().model_dump()
    print(probe.with_options(retries=0)())
    with prefect_server() as connect:
        connect()
        print(probe())
        with temporary_settings({"api.auth_string": None}), prefect_server() as join:
            print(join().secret_file)
            logs = get_client(sync_client=True).request("POST", "/logs/filter").json()
    print(any(each["message"] == "probed" for each in logs))
    print(before == (dict(os.environ), get_current_settings().model_dump()))

asyncio.run(cells())
"""


def test_the_secret_is_made_once_and_only_its_owner_reads_it(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        [secret] = set(pool.map(stored_secret, [tmp_path / "home"] * 4))
    path = tmp_path / "home" / SECRET_FILE
    assert len(secret) > 40 and path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o644)
    assert stored_secret(path.parent) != secret and path.stat().st_mode & 0o777 == 0o600


def test_only_loopback_is_taken_from_the_proxy(monkeypatch):
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "inside.example")
    before = dict(os.environ)
    with loopback_unproxied():
        direct = [bool(proxy_bypass(host)) for host in ("127.0.0.1:4200", "inside.example", "vendor.example")]
    assert direct == [True, True, False] and os.environ == before


@pytest.mark.slow
def test_a_notebook_behind_a_proxy_gets_guarded_servers_and_keeps_its_settings(tmp_path):
    names = ("PREFECT_API_URL", "NO_PROXY", "no_proxy")
    environment = {name: value for name, value in os.environ.items() if name not in names}
    environment |= dict.fromkeys(["HTTP_PROXY", "http_proxy"], f"http://127.0.0.1:{free_port()}")
    environment["PREFECT_HOME"] = str(tmp_path)
    (script := tmp_path / "notebook.py").write_text(NOTEBOOK)
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["401", "401", str(tmp_path / SECRET_FILE), "True", "True"], (
        done.stderr
    )
