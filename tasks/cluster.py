"""The Dask cluster that fits run on, if the settings name one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import Fit
from forwardcheck.errors import InputError
from forwardcheck.pipeline import fits
from forwardcheck.pipeline.fits import FitJob
from forwardcheck.tasks import step

fit_models = step(fits.fit_models)
_runner: ContextVar[Any] = ContextVar("runner", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within it, `as_tasks` runs on that cluster. Nothing is started or connected to until a task is due."""
    if address is None:
        yield
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise InputError('The dask setting needs an extra. Run pip install ".[dask]", or unset it.') from None
    kind, _, workers = address.partition(":")
    options: dict[str, Any] = {"address": address}
    if kind == "local":
        local = {"n_workers": int(workers), "threads_per_worker": 1, "memory_limit": None}
        local["security"] = True  # or any local user could run code on it
        options = {"cluster_kwargs": local | {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}}
    with DaskTaskRunner(**options) as runner:
        token = _runner.set(runner)
        try:
            yield
        finally:
            _runner.reset(token)


def as_tasks(dataset: Dataset, jobs: Sequence[FitJob]) -> Iterator[Fit]:
    """The jobs' fits in order: here as each is asked for, or on the cluster all at once."""
    if (runner := _runner.get()) is None or not jobs:
        return (fit_models(dataset, job) for job in jobs)
    try:
        # The dataset travels to each worker once, not with every job.
        [sent] = runner.client.scatter([dataset], broadcast=True, hash=False)
    except OSError:
        raise InputError(
            f"The Dask cluster {runner.address or 'on this machine'} does not answer, or has no worker. "
            "Start it, or unset the dask setting."
        ) from None
    futures = [runner.submit(fit_models, {"dataset": sent, "job": job}) for job in jobs]
    return (future.result() for future in futures)
