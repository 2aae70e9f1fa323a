"""Errors that users can act on. Each message names the place, the problem and the remedy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ForwardcheckError(Exception):
    """Shown to the user as one message, without a traceback."""


class InputError(ForwardcheckError):
    """A user's file or setting cannot be read as it stands."""


class SourceError(ForwardcheckError):
    """A source did not deliver usable bars."""


class SpecError(ForwardcheckError):
    """A spec is invalid, has changed since it was frozen, or cannot be fitted on this market."""


class StoreError(ForwardcheckError):
    """A store cannot be reached, is damaged, or was opened for another market."""


def describe(error: "ValidationError") -> str:
    """Pydantic's complaints on one line, without the values, which may be secrets."""
    return "; ".join(
        ": ".join(
            filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")])
        )
        for fault in error.errors()
    )
