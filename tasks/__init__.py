"""Prefect tasks: thin wrappers that add retries, logging and artifacts."""

from collections.abc import Callable

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from forwardcheck.redaction import Parameters, Result, concealed


def step(function: Callable[Parameters, Result]) -> Task[Parameters, Result]:
    """The store says what has been done, so Prefect neither hashes nor keeps what steps pass around."""
    return task(cache_policy=NO_CACHE, persist_result=False)(concealed(function))
