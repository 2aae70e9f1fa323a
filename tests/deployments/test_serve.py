import json
import os
import signal
import socket
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import pytest
import yaml
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate

from forwardcheck.deployments import serve
from forwardcheck.deployments.access import SECRET_FILE
from forwardcheck.deployments.server import prefect_server as own_server
from forwardcheck.errors import InputError
from forwardcheck.market.calendar import Calendar
from forwardcheck.settings import Settings
from tests.services import alive, eventually, listening_hosts, minio, read_until, started, web_server
from tests.support import command, issued, run, simulated_bars, tiny_spec, write_source

POOL = Path(serve.__file__).with_name("prefect.yaml")
ZONE = "America/New_York"


def prefect(*arguments):
    line = [sys.executable, "-m", "prefect", "--no-prompt", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def sign_in():
    return tuple(Path(os.environ["PREFECT_HOME"], SECRET_FILE).read_text().strip().split(":"))


def states(api, flow):
    runs = httpx.post(f"{api}/flow_runs/filter", json={"flows": {"name": {"any_": [flow]}}}, auth=sign_in())
    return {(each["state_type"], each["auto_scheduled"]) for each in runs.raise_for_status().json()}


def test_the_schedule_tries_four_times_between_a_final_bar_and_the_next_open():
    from prefect.server.schemas.schedules import CronSchedule

    start, calendar = datetime(2024, 1, 2, 15, tzinfo=UTC), Calendar("XNYS")
    moments = [
        moment
        for cron in serve.CRONS
        for moment in CronSchedule(cron=cron, timezone=ZONE)._get_dates_generator(1000, start)
    ]
    days = calendar.sessions([date(2024, 1, 2), date(2024, 9, 30)])
    for day, deadline in zip(days, calendar.next_open(days), strict=True):
        final = datetime.combine(day + timedelta(days=1), time(6), ZoneInfo(ZONE))
        last_useful = deadline.to_pydatetime() - timedelta(minutes=20)
        assert sum(final < moment < last_useful for moment in moments) >= 4, day
    assert all(time(6) < moment.astimezone(ZoneInfo(ZONE)).time() < time(9, 30) for moment in moments)


def test_a_store_never_takes_the_deployments_of_another(prefect_server):
    def name(store):
        return serve.deploy(store, None, serve.schedules([], ZONE))[0].name

    names = [name(store) for store in ("/desk/record", "s3://bucket/record")]
    assert names[0] == "record" and names[1].startswith("record-")
    assert [name(store) for store in ("s3://bucket/record", "/desk/record")] == names[::-1]
    client = get_client(sync_client=True)
    found = [client.read_deployment_by_name(f"forwardcheck-daily/{each}") for each in names]
    assert [each.parameters["store"] for each in found] == ["/desk/record", "s3://bucket/record"]


def test_the_pool_has_the_served_flows_and_no_parameter_can_list_modules():
    served, pooled = (
        serve.deployments("b", "s3://a/b", None, []),
        yaml.safe_load(POOL.read_text())["deployments"],
    )
    assert [each["entrypoint"] for each in pooled] == [each.entrypoint for each in served]
    assert pooled[0]["schedules"] == [{"cron": cron, "timezone": ZONE} for cron in serve.CRONS]
    parameters = {name for each in served for name in each._parameter_openapi_schema.properties}
    assert parameters & set(Settings.model_fields) == {"store", "source"}


@pytest.mark.parametrize(("cron", "zone"), [("at five", ZONE), ("0 7 * * *", "Mars/Olympus")])
def test_a_bad_schedule_is_refused(cron, zone):
    with pytest.raises(InputError, match="is not a schedule"):
        serve.schedules([cron], zone)


def test_a_port_in_use_is_refused(monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with (
        temporary_settings({PREFECT_API_URL: ""}),
        socket.create_server(("127.0.0.1", 0)) as taken,
        own_server(taken.getsockname()[1]) as connect,
        pytest.raises(InputError, match="Choose another --port"),
    ):
        connect()


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "operating.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"| `{name}` |" not in manual] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("--spec", "nonesuch", "not a shipped spec"), ("--store", f"{__file__}/store", "writable folder")],
)
def test_bad_input_fails_without_waiting_for_a_server(tmp_path, monkeypatch, option, value, message):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    (tmp_path / "prefect.db").write_text("With this for a database, no server can start.")
    done = command("run", "--source", "simulated:8", option, value, cwd=tmp_path)
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.slow
def test_serve_runs_on_schedule_and_by_hand_tells_of_a_kill_and_stops_clean(
    prefect_server, tmp_path, monkeypatch
):
    bars, told = simulated_bars(start="2021-11-01", end="2024-07-10"), []
    with (
        minio(tmp_path / "minio", monkeypatch) as bucket,
        web_server(lambda body: (told.append(json.loads(body)["message"]), (200, b""))[1]) as hook,
    ):
        run(store := f"{bucket}/us", [tiny_spec()], write_source(tmp_path / "source", bars), date(2024, 7, 8))
        monkeypatch.delenv("PREFECT_API_URL")
        monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
        monkeypatch.delenv("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL")
        monkeypatch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "1")
        monkeypatch.setenv("FORWARDCHECK_NOTIFY", json.dumps([f"json://{hook}"]))
        serving = ["serve", "--store", store, "--port", 0]

        with started(*serving, "--cron", "* * * * * */20", cwd=tmp_path) as server:
            ui = read_until(server, "UI").split()[-1]
            api = f"{ui}/api"
            assert "<html" in httpx.get(ui, follow_redirects=True).text
            assert httpx.post(f"{api}/deployments/filter").status_code == 401
            settings = httpx.get(f"{api}/admin/settings", auth=sign_in()).json()
            assert not settings["server"]["analytics_enabled"]
            foreign = httpx.get(f"{api}/health", headers={"Origin": "http://127.0.0.1:1"})
            assert "access-control-allow-origin" not in foreign.headers
            assert listening_hosts([server, *server.children()]) == {"127.0.0.1"}
            eventually(lambda: ("COMPLETED", True) in states(api, "forwardcheck-daily"))
            assert issued(store)["date"].max().date() == date(2024, 7, 10)
            eventually(lambda: ("RUNNING", True) in states(api, "forwardcheck-daily"))
            children = server.children(recursive=True)
            server.terminate()
            said = server.communicate(timeout=120)[0]
            assert "tiny: forecast 2024-07-09 to 2024-07-10" in said and not alive(children)
            assert sign_in()[1] not in said

        later = datetime.now(UTC) + timedelta(hours=12)
        with started(
            *serving, "--cron", f"0 {later.hour} * * *", "--timezone", "UTC", cwd=tmp_path
        ) as server:
            api = read_until(server, "UI").split()[-1] + "/api"
            export, trigger = (read_until(server, words) for words in ("export", "deployment run"))
            as_told = f'{export}prefect() {{ "{sys.executable}" -m prefect "$@"; }}\n'
            replay = "prefect deployment run forwardcheck-verify/us -p replay=2024-07-10"
            subprocess.run(as_told + replay, shell=True, check=True)
            eventually(lambda: ("COMPLETED", False) in states(api, "forwardcheck-verify"))

            subprocess.run(as_told + trigger, shell=True, check=True)
            eventually(lambda: ("RUNNING", False) in states(api, "forwardcheck-daily"))
            [flow_run] = [each for each in server.children() if "prefect.engine" in each.cmdline()]
            flow_run.kill()
            eventually(lambda: any("process died" in message for message in told))

            children = server.children(recursive=True)
            os.killpg(server.pid, signal.SIGINT)
            server.communicate(timeout=120)
            assert not alive(children)


@pytest.mark.slow
def test_a_work_pool_runs_the_daily_flow_in_the_records_folder(prefect_server, tmp_path, monkeypatch):
    source = write_source(tmp_path / "source", simulated_bars(start="2021-11-01", end="2024-07-10"))
    run(store := tmp_path / "forwardcheck-store", [tiny_spec()], source, date(2024, 7, 8))
    monkeypatch.setenv("FORWARDCHECK_FOLDER", str(tmp_path))
    monkeypatch.chdir(tmp_path / "source")
    with get_client(sync_client=True) as client:
        client.create_work_pool(WorkPoolCreate(name="forwardcheck", type="process"))
    prefect("deploy", "--all", "--prefect-file", POOL)
    prefect("deployment", "run", "forwardcheck-daily/pool")
    prefect("worker", "start", "--pool", "forwardcheck", "--run-once")
    assert issued(store)["date"].max().date() == date(2024, 7, 10)
