"""Identifies the code behind a result: this package, the user's listed modules and the libraries."""

import hashlib
import importlib.metadata
import importlib.util
import os
import platform
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from forwardcheck import plugins

LIBRARIES = (
    "arch",
    "bottleneck",
    "exchange-calendars",
    "great-expectations",
    "hmmlearn",
    "imbalanced-learn",
    "jax",
    "keras",
    "numpy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "scipy",
    "skops",
    "statsmodels",
    "xgboost",
    "xgboost-cpu",
)


def fingerprint(modules: Collection[str] = ()) -> dict[str, str]:
    own = {module: _hash_sources(_module_paths(module)) for module in sorted(modules)}
    return _installed() | own


@cache
def _installed() -> dict[str, str]:
    found = {
        "forwardcheck": _hash_sources([Path(__file__).parents[1]]),
        "python": platform.python_version(),
    }
    for library in LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            found[library] = importlib.metadata.version(library)
    return found


def _module_paths(module: str) -> list[Path]:
    plugins.search_working_folder()
    found = importlib.util.find_spec(module.partition(".")[0])
    places = [] if found is None else found.submodule_search_locations or [found.origin or ""]
    return [Path(place) for place in places]


def _hash_sources(roots: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for root in roots:
        nested = [
            Path(folder, name) for folder, _, names in os.walk(root, followlinks=True) for name in names
        ]
        for path in sorted([root, *nested]):
            if path.suffix == ".py":
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
