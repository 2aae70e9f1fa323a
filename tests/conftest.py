import os
from pathlib import Path

import pytest
from hypothesis import settings

import forwardcheck  # noqa: F401  (switches usage reporting off before any library loads)

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="test-access-key",
    AWS_SECRET_ACCESS_KEY="test-secret-key",
    AWS_DEFAULT_REGION="us-east-1",
)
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
