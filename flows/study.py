"""The research flow: the daily run's engine, on a market that ends at the spec's cutoff."""

from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.flows.guarded import guarded_flow
from forwardcheck.pipeline import log
from forwardcheck.pipeline.studying import checked_input
from forwardcheck.report.artifacts import study_artifact
from forwardcheck.research.plan import planned_runs, probe_folds
from forwardcheck.research.results import Study
from forwardcheck.tasks.cluster import as_tasks, cluster
from forwardcheck.tasks.study import market_to_cutoff, probe, run_folds, write_study


@guarded_flow("forwardcheck-study")
def study(spec: str, out: str | None = None, source: str | None = None) -> Study:
    """Walks a spec forward before its cutoff. A study that was interrupted takes up where it stopped.

    Args:
        spec: A shipped spec's name, or the path of a spec file.
        out: The folder for the report and its tables.
        source: yahoo, tiingo, simulated, a file or folder of bars, or module:Class.
    """
    settings, studied = checked_input(spec, out, source)
    market, cache = market_to_cutoff(studied, settings), Cache(settings.cache)
    dataset = Dataset(studied, market, settings.modules)
    dataset.require_causal_features()
    planned, probed = planned_runs(dataset), probe_folds(dataset)
    with cluster(settings.dask):
        runs = [run_folds(name, dataset, folds, cache, as_tasks) for name, folds in planned.items()]
        probes = probe(runs[0], probed, cache, as_tasks) if probed else None
    finished = Study(dataset, runs, probes)
    if out is not None:
        log.info("Scoring the forecasts and drawing the report")
        write_study(finished, market, Path(out))
    create_markdown_artifact(study_artifact(finished, out, market.simulated), key="forwardcheck-study")
    cache.prune()
    return finished
