"""Have the ledger's head time-stamped."""

from forwardcheck.audit.witness import WitnessError, needs_token, stamp
from forwardcheck.pipeline import log
from forwardcheck.pipeline.notices import failure
from forwardcheck.pipeline.notifying import tell
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger


def witness_head(ledger: Ledger, settings: Settings) -> None:
    """The run goes on without a token, and the next one asks again."""
    if not (settings.timestamp_url and needs_token(ledger)):
        return
    try:
        stamp(ledger, settings)
    except WitnessError as error:
        log.warning("%s", error)
        tell(settings, [failure(settings.store, str(error))])
