"""A referee for forecasts: did the model beat the one-line rule after its cutoff?

    record = forwardcheck.open_record("forwardcheck-store")
    record.verdicts()

Each name is loaded when it is first used, so importing the package is quick.
"""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forwardcheck.api.record import Record, open_record
    from forwardcheck.api.running import Outcome, run, study
    from forwardcheck.api.validating import Validation, validate
    from forwardcheck.errors import ForwardcheckError

__all__ = ["ForwardcheckError", "Outcome", "Record", "Validation", "open_record", "run", "study", "validate"]

_HOMES = {
    "ForwardcheckError": "errors",
    "Outcome": "api.running",
    "Record": "api.record",
    "Validation": "api.validating",
    "open_record": "api.record",
    "run": "api.running",
    "study": "api.running",
    "validate": "api.validating",
}

# Libraries read these when first imported, and several report usage unless told not to.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}.items():
    os.environ.setdefault(_name, _value)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
