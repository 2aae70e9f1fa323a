"""Prefect tasks: thin wrappers that add retries, logging and artifacts."""

import logging

from prefect import task
from prefect.cache_policies import NO_CACHE

log = logging.getLogger("forwardcheck")

# The store says what has been done. Prefect neither hashes nor keeps the frames that steps pass around.
step = task(cache_policy=NO_CACHE, persist_result=False)
