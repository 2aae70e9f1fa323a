"""Keeps checking a spec's own features: an earlier day's inputs must still follow from the same bars."""

import pandas as pd

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.inputs import INPUTS, input_sums, moved_inputs
from forwardcheck.errors import SpecError
from forwardcheck.record.entries import CodeChanged, Issued
from forwardcheck.record.forecasts import stored_dataset
from forwardcheck.record.markets import read_market
from forwardcheck.store.ledger import Entry, Ledger
from forwardcheck.store.tables import read_table

LATE_BARS = pd.Timedelta(days=7)  # a bar that came late was not there for the last run's check


def require_same_inputs(ledger: Ledger, dataset: Dataset, accept: str | None = None) -> None:
    """Raises SpecError if a user's own code now shows that it reads the future, or more than the panel.

    Either comparison has the same bars on both sides, so a revision of the bars is never the cause.
    """
    spec = dataset.spec
    if (last := ledger.last(Issued, spec.name)) is None:
        return
    try:
        for check in dataset.look_ahead_checks():
            check.require_causal_since(pd.Timestamp(last.details.last) - LATE_BARS)
    except SpecError as error:
        raise SpecError(f"{spec.name} is stopped. {error} Retire it, and register the mended one.") from error
    if not (moved := _moved_since(ledger, dataset, last)):
        return
    if not accept:
        raise SpecError(
            f"{spec.name} is stopped: on the same bars, {'; '.join(moved)}. It reads something besides the "
            "panel, such as a file. Restore that, or go on with "
            '--accept-change "REASON", which every later report will list.'
        )
    issued = last.details
    details = CodeChanged(code=issued.code, changed={}, moved=moved, reason=accept, fit_day=issued.fit_day)
    ledger.commit(details, spec=spec.name)


def _moved_since(ledger: Ledger, dataset: Dataset, issued: Entry[Issued]) -> list[str]:
    spec, replayed = dataset.spec, ledger.last(CodeChanged, dataset.spec.name)
    if INPUTS not in issued.objects or (replayed and replayed.number > issued.number):
        return []
    then = ledger.as_of(issued)
    as_it_was = stored_dataset(then, spec, read_market(then), dataset.modules)
    return moved_inputs(read_table(ledger, issued, INPUTS), input_sums(as_it_was))
