"""Keeps keys out of messages. Errors from libraries and from users' own code can quote anything."""

import base64
import html
import os
import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from forwardcheck.errors import ForwardcheckError, InputError
from forwardcheck.settings import load_settings

SECRET_NAME = "key|token|secret|passw|signature|credential|auth_string"
SHORTEST = 8  # a shorter value is more likely a switch than a key
IN_PLAIN_SIGHT = re.compile(
    rf"(?<=://)[^/\s]+(?=@)|(?<=%3A%2F%2F)(?:(?!%2F)[^/\s])+(?=%40)"  # an address's user and password
    rf"|((?:[?&;]|%3F|%26)[\w-]*(?:{SECRET_NAME})[\w-]*(?:=|%3D))[^&\s'\"]+"  # a parameter
    rf"|(authorization\W{{1,6}}(?:basic|bearer|token) )[^\s'\"]+",  # a header
    re.I,
)

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def redact(text: str) -> str:
    """Masks secret settings and variables with a secret's name, however encoded, and credentials."""
    known = [value for name, value in os.environ.items() if re.search(SECRET_NAME, name, re.I)]
    with suppress(InputError):
        settings = load_settings()
        known += [url.get_secret_value() for url in (*settings.notify, settings.timestamp_url) if url]
    for secret in sorted(map(str.strip, known), key=len, reverse=True):
        if len(secret) >= SHORTEST:
            text = _spellings(secret).sub("***", text)
    return IN_PLAIN_SIGHT.sub(r"\1\2***", text)


@cache
def _spellings(secret: str) -> re.Pattern[str]:
    """Each library escapes another set of characters, so each character may come in any of its forms."""
    forms = [secret, *_in_base64(os.fsencode(secret))]
    return re.compile("|".join("".join(map(_escapes, form)) for form in forms), re.I)


def _escapes(character: str) -> str:
    """As it stands in a URL (or a URL within one), a form, JSON, Python's repr or HTML."""
    if character.isascii() and character.isalnum():
        return character
    code, octets = ord(character), os.fsencode(character)
    forms = [
        "".join(f"%(?:25)*{octet:02x}" for octet in octets),
        "".join(rf"\\+x{octet:02x}" for octet in octets),
        rf"\\+u{code:04x}|&#0*{code};|&#x0*{code:x};",
        *(rf"\\?{re.escape(form)}" for form in (character, html.escape(character), repr(character)[-2])),
    ]
    if character in "+ ":
        forms.append(r"\+|%2B" if character == " " else " ")
    # Forms that overlap would be tried in every combination.
    return f"(?:{'|'.join(dict.fromkeys(forms))})"


def _in_base64(secret: bytes) -> list[str]:
    """As in a Basic header. What comes before the secret decides how its bytes fall into threes."""
    tails = [secret[skipped:] for skipped in range(3)]
    return [base64.b64encode(tail[: len(tail) // 3 * 3]).decode() for tail in tails]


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
            safe.args, safe.__notes__ = (message_of(error),), []
            raise safe from None

    return guarded
