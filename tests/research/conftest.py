import pytest

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.pipeline.studying import probe, run_folds
from forwardcheck.research.plan import planned_runs, probe_folds
from forwardcheck.research.results import Study
from tests.support import market_of, simulated_bars


@pytest.fixture(scope="session")
def market():
    return market_of(simulated_bars(end="2024-07-01"))


@pytest.fixture
def studied(market):
    """A study's steps, with no Prefect server to report to."""

    def conduct(spec, modules=(), market=market):
        dataset = Dataset(spec, market, modules)
        runs = [run_folds(name, dataset, folds, Cache()) for name, folds in planned_runs(dataset).items()]
        probed = probe_folds(dataset)
        return Study(dataset, runs, probe(runs[0], probed, Cache()) if probed else None)

    return conduct
