"""Keeps a second core busy with work that mostly runs outside Python's lock."""

from collections.abc import Callable, Iterable
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_pairs(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Two at a time, which bounds the memory. Unlike an executor, this pool does not delay Ctrl-C."""
    with ThreadPool(2) as pool:
        return pool.map(work, items, chunksize=1)
