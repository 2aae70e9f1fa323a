"""The Dask cluster that fits run on, if the settings name one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from prefect import Task

from forwardcheck.errors import InputError

Result = TypeVar("Result")
_runner: ContextVar[Any] = ContextVar("runner", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within it, `each` runs on that cluster. Nothing is started or connected to until a task is due."""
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
        options = {"cluster_kwargs": local | {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}}
    with DaskTaskRunner(**options) as runner:
        token = _runner.set(runner)
        try:
            yield
        finally:
            _runner.reset(token)


def each(
    task: Task[..., Result], shared: Mapping[str, Any], calls: Sequence[dict[str, Any]]
) -> Iterator[Result]:
    """The calls' results in order: here as each is asked for, or on the cluster all at once."""
    if (runner := _runner.get()) is None or not calls:
        return (task(**shared, **call) for call in calls)
    try:
        # Large inputs travel to each worker once, not with every call.
        sent = runner.client.scatter(list(shared.values()), broadcast=True, hash=False)
    except OSError:
        raise InputError(
            f"The Dask cluster {runner.address or 'on this machine'} does not answer, or has no worker. "
            "Start it, or unset the dask setting."
        ) from None
    futures = [runner.submit(task, dict(zip(shared, sent, strict=True)) | call) for call in calls]
    return (future.result() for future in futures)
