"""Have the ledger's head time-stamped."""

from forwardcheck.audit.witness import WitnessError, stamp
from forwardcheck.pipeline.notices import failure
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger
from forwardcheck.tasks import log, step
from forwardcheck.tasks.notifying import tell


@step
def witness_head(ledger: Ledger, settings: Settings) -> None:
    """The run goes on without a token, and the next one asks again."""
    try:
        stamp(ledger, settings)
    except WitnessError as error:
        log.warning("%s", error)
        tell(settings, [failure(settings.store, str(error))])
