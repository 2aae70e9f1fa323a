"""Keeps keys out of messages. Errors from libraries and from users' own code can quote anything."""

import os
import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from forwardcheck.errors import ForwardcheckError, InputError
from forwardcheck.settings import load_settings

SECRET_NAME = "key|token|secret|passw|signature|credential|auth_string"
SHORTEST = 8  # a shorter value is more likely a switch than a key
IN_ADDRESS = re.compile(rf"(?<=://)[^/\s]+(?=@)|([?&][\w-]*(?:{SECRET_NAME})[\w-]*=)[^&\s'\"]+", re.I)

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def redact(text: str) -> str:
    """Masks secret settings, variables with a secret's name, and credentials in addresses."""
    known = [value for name, value in os.environ.items() if re.search(SECRET_NAME, name, re.I)]
    with suppress(InputError):
        settings = load_settings()
        known += [url.get_secret_value() for url in (*settings.notify, settings.timestamp_url) if url]
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= SHORTEST:
            text = text.replace(secret, "***")
    return IN_ADDRESS.sub(r"\1***", text)


def message_of(error: Exception) -> str:
    return redact(str(error) if isinstance(error, ForwardcheckError) else f"{type(error).__name__}: {error}")


def concealed(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Prefect stores an error with all its causes, so one that quotes a secret goes on without them."""

    @wraps(function)
    def guarded(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            trace = "".join(traceback.format_exception(error))
            if redact(trace) == trace:
                raise
            safe = error if isinstance(error, ForwardcheckError) else ForwardcheckError()
            safe.args = (message_of(error),)
            raise safe from None

    return guarded
