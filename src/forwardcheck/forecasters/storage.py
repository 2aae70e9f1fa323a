"""Fitted state as bytes, through skops, so that loading it runs no code that the user has not listed."""

import importlib
import pydoc
import zipfile
from collections.abc import Collection
from typing import Any

from forwardcheck import plugins
from forwardcheck.errors import StoreError
from forwardcheck.forecasters.base import Forecaster


def library() -> Any:
    """skops, on first use: it imports all of scikit-learn, which takes longer than reading a record."""
    return importlib.import_module("skops.io")


def learned(forecaster: Forecaster) -> dict[str, Any]:
    return {name: value for name, value in vars(forecaster).items() if name.endswith("_")}


def restore(forecaster: Forecaster, state: dict[str, Any]) -> None:
    vars(forecaster).update({name: value for name, value in state.items() if name.endswith("_")})


def dump(state: dict[str, Any]) -> bytes:
    return bytes(library().dumps(state, compression=zipfile.ZIP_DEFLATED, compresslevel=1))


def load(data: bytes, modules: Collection[str] = ()) -> dict[str, Any]:
    unknown = library().get_untrusted_types(data=data)
    for name in unknown:
        if not (name == "numpy.dtype" or _is_sklearn_class(name) or plugins.is_listed(name, modules)):
            raise StoreError(
                f"A stored model holds a {name}, and loading it could run code. "
                f'If you trust it, add modules = ["{name.partition(".")[0]}"] to forwardcheck.toml.'
            )
    try:
        return dict(library().loads(data, trusted=unknown))
    except (AttributeError, ImportError) as error:
        raise StoreError(
            f"A fitted model cannot be loaded: {error}. Each function and class in it needs a name at the "
            "top level of a module that can be imported, so no lambda."
        ) from error


def _is_sklearn_class(name: str) -> bool:
    found = pydoc.locate(name) if name.startswith("sklearn.") else None
    return isinstance(found, type) and found.__module__.startswith("sklearn.")
