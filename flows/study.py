"""The research flow: the daily run's engine, on a market that ends at the spec's cutoff."""

from pathlib import Path

from prefect import flow

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.market.sources import open_source
from forwardcheck.redaction import concealed
from forwardcheck.report.study import require_writable
from forwardcheck.research.plan import planned_runs, probe_folds, require_studiable
from forwardcheck.research.results import Study
from forwardcheck.settings import Settings, load_settings
from forwardcheck.specs.catalog import load_spec
from forwardcheck.specs.schema import Spec
from forwardcheck.tasks.cluster import cluster
from forwardcheck.tasks.market import market_to_cutoff
from forwardcheck.tasks.study import probe, run_folds, write_report


def checked_input(spec: str, out: str, source: str | None) -> tuple[Settings, Spec]:
    settings, studied = load_settings(source=source), load_spec(spec)
    require_studiable(studied, settings.modules)
    require_writable(Path(out), settings.source)
    open_source(settings.source or "yahoo", settings)
    return settings, studied


@flow(name="forwardcheck-study", persist_result=False)
@concealed
def study(spec: str, out: str, source: str | None = None) -> None:
    """Finished fits wait in the cache, so a study that was interrupted takes up where it stopped."""
    settings, studied = checked_input(spec, out, source)
    market, cache = market_to_cutoff(studied, settings), Cache(settings.cache)
    dataset = Dataset(studied, market, settings.modules)
    dataset.require_causal_features()
    planned, probed = planned_runs(dataset), probe_folds(dataset)

    with cluster(settings.dask):
        runs = [run_folds(name, dataset, folds, cache) for name, folds in planned.items()]
        probes = probe(runs[0], probed, cache) if probed else None
    write_report(Study(dataset, runs, probes), market, Path(out))
    cache.prune()
