"""Users' own code, named as `module:object` and imported only if their settings list the module."""

import importlib
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from forwardcheck.errors import InputError


def is_listed(module: str, modules: Collection[str]) -> bool:
    return any(module == listed or module.startswith(f"{listed}.") for listed in modules)


def search_working_folder() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def load(reference: str, modules: Collection[str]) -> Any:
    module, _, name = reference.partition(":")
    if not is_listed(module, modules):
        raise InputError(
            f"{reference}: importing {module} would run its code. "
            f'If you trust it, add modules = ["{module}"] to forwardcheck.toml.'
        )
    search_working_folder()
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{reference}: {error}. Install the module, or put it in the working folder."
        ) from error
    except Exception as error:
        raise InputError(
            f"{reference}: importing {module} failed with {type(error).__name__}: {error}. Mend that module."
        ) from error
