"""Fits on many days, wherever they are made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from forwardcheck import forecasters
from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fingerprint import fingerprint
from forwardcheck.engine.fitting import Fit, fit
from forwardcheck.errors import InputError
from forwardcheck.forecasters import storage
from forwardcheck.pipeline import log
from forwardcheck.record.entries import Code

storage.library()  # with the flows, while Prefect's server starts


@dataclass(frozen=True)
class FitJob:
    """All that a fit needs but its dataset, which is large and shared."""

    day: pd.Timestamp
    cache: Cache
    gates: bool
    thresholds: pd.DataFrame | None  # those of a spec that is joined
    code: Code  # what the ledger will name
    keep_trained: bool = False


Workers = Callable[[Dataset, Sequence[FitJob]], Iterator[Fit]]  # gives the jobs' fits, in order


def fit_models(dataset: Dataset, job: FitJob) -> Fit:
    if other := sorted({name for name, _ in job.code.items() ^ fingerprint(dataset.modules).items()}):
        raise InputError(
            f"The process that fits has another version of {', '.join(other)} than the flow. "
            "Install the same versions on every Dask worker, and run again."
        )
    return fit(dataset, job.day, job.cache, job.gates, job.thresholds, job.keep_trained)


def in_this_process(dataset: Dataset, jobs: Sequence[FitJob]) -> Iterator[Fit]:
    return (fit_models(dataset, job) for job in jobs)


def fits(
    dataset: Dataset,
    days: Sequence[pd.Timestamp],
    cache: Cache,
    gates: bool,
    workers: Workers,
    thresholds: Mapping[pd.Timestamp, pd.DataFrame | None] | None = None,
    keep_trained: bool = False,
) -> Iterator[Fit]:
    spec, code = dataset.spec, fingerprint(dataset.modules)
    for name, remedy in forecasters.left_out(spec).items():
        log.warning("%s: %s is left out: it %s", spec.name, name, remedy)
    jobs = [FitJob(day, cache, gates, (thresholds or {}).get(day), code, keep_trained) for day in days]
    fitted = workers(dataset, jobs)
    for number, day in enumerate(days, 1):
        log.info("%s: fitting on %s (%d of %d)", spec.name, day.date(), number, len(days))
        yield next(fitted)
