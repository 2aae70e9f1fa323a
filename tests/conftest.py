import atexit
import os
import shutil
import signal
import socket
import tempfile
from datetime import date
from pathlib import Path

import pytest
from hypothesis import settings

import forwardcheck.flows  # noqa: F401  (switches usage reporting off before any library loads)

SCRATCH = tempfile.mkdtemp(prefix="forwardcheck-tests-")
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
# A port of our own that refuses every call, so that no test can reach a vendor.
UNANSWERED = socket.socket()
UNANSWERED.bind(("127.0.0.1", 0))
NO_VENDOR = f"http://127.0.0.1:{UNANSWERED.getsockname()[1]}"

# Tests must never reach the developer's own store, Prefect server or bucket.
for name in [
    name for name in os.environ if name.startswith(("FORWARDCHECK_", "PREFECT_API", "AWS_", "TIINGO_"))
]:
    del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="test-access-key",
    AWS_SECRET_ACCESS_KEY="test-secret-key",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_CONFIG_FILE=f"{SCRATCH}/aws",
    FORWARDCHECK_CACHE=f"{SCRATCH}/cache",
    FORWARDCHECK_TIINGO_URL=NO_VENDOR,
    FORWARDCHECK_YAHOO_URL=NO_VENDOR,
    PREFECT_HOME=f"{SCRATCH}/prefect",
    PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
    OMP_NUM_THREADS="1",  # on inputs this small, threads only wait for each other
)
# A background job ignores Ctrl-C, and so would every command that the tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Real bars, which the repository may not carry."""
    folder = Path(os.environ.get("MARKET_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real market data here: set MARKET_DATA to its folder")
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FORWARDCHECK_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def prefect_server():
    """One real Prefect server on loopback, for flows run here and in child processes."""
    from prefect.settings import get_current_settings
    from prefect.testing.utilities import prefect_test_harness

    with prefect_test_harness(server_startup_timeout=180), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_API_URL", url := get_current_settings().api.url)
        yield url


@pytest.fixture(scope="session")
def small_store(prefect_server, tmp_path_factory):
    """A finished store of the demo's specs. Copy it before changing it."""
    from tests.support import run, small_specs

    store = tmp_path_factory.mktemp("small") / "store"
    run(store, small_specs(), source="simulated:12", until=date(2024, 9, 13))
    return store


@pytest.fixture(scope="session")
def s3_endpoint():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    """The address of an empty bucket on moto's server."""
    import boto3

    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    name = f"bucket-{os.urandom(4).hex()}"
    boto3.Session().client("s3").create_bucket(Bucket=name)
    return f"s3://{name}"
