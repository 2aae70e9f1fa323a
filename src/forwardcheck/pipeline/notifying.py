"""Tells the user's channels. It needs no Prefect, which may be what has failed."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from forwardcheck.cache import Cache
from forwardcheck.pipeline import log
from forwardcheck.pipeline.notices import Notice, failure
from forwardcheck.redaction import message_of
from forwardcheck.settings import Settings


def tell(settings: Settings, notices: Iterable[Notice]) -> None:
    """The cache remembers what each channel has taken, so only what did not arrive is sent again."""
    for notice in notices if settings.notify else ():
        for number, secret in enumerate(settings.notify, 1):
            url = secret.get_secret_value()
            try:
                Cache(settings.cache).fetch(f"{url} {settings.store} {notice}", partial(_send, url, notice))
            except Exception:  # its text could quote the address
                log.warning("Address %d of notify did not take a notification. Check it.", number)


@contextmanager
def failure_told(settings: Settings) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        tell(settings, [failure(settings.store, message_of(error))])
        raise


def _send(url: str, notice: Notice) -> bytes:
    import apprise

    logging.getLogger("apprise").disabled = True  # it logs addresses and replies
    if not apprise.Apprise(url).notify(notice.body, notice.title, body_format=apprise.NotifyFormat.TEXT):
        raise ConnectionError
    return b""
