"""Keeps a second core busy with work that mostly runs outside Python's lock."""

import ctypes
import platform
from collections.abc import Callable, Iterable
from multiprocessing.pool import ThreadPool
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_two_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Two at a time, which bounds the memory. Unlike an executor, this pool does not delay Ctrl-C."""
    _release_freed_memory()
    with ThreadPool(2) as pool:
        return pool.map(work, items, chunksize=1)


def _release_freed_memory() -> None:
    """Arrow and glibc keep what has been freed where other threads cannot use it: up to a gigabyte."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
