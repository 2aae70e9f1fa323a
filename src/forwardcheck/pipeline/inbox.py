"""The folder of submissions: SPEC/FORECASTER.csv, or any number of files in SPEC/FORECASTER/."""

from collections.abc import Iterator
from pathlib import Path

from forwardcheck.cache import sha256
from forwardcheck.errors import InputError
from forwardcheck.pipeline import log
from forwardcheck.pipeline.failures import Failure, Failures, told
from forwardcheck.pipeline.plan import Plan
from forwardcheck.pipeline.submitting import ORIGINAL, submit
from forwardcheck.readers.sheets import SUFFIXES, table_name
from forwardcheck.record.entries import Submitted
from forwardcheck.record.freezing import registrations
from forwardcheck.results.health import some

DEFAULT = Path("submissions")


def take_submissions(plan: Plan, failures: Failures) -> None:
    """Files stay where they are. One that has changed is read again, and a refused one fails only one run."""
    ledger = plan.ledger
    taken = {
        (e.spec, e.details.forecaster, e.details.file): e.objects[ORIGINAL] for e in ledger.find(Submitted)
    }
    for spec, forecaster, path in _files(plan):
        try:
            digest = sha256(path.read_bytes())
        except OSError as error:
            failures.append(Failure(spec, f"{path} cannot be read: {error.strerror}."))
            continue
        if taken.get((spec, forecaster, path.name)) == digest:
            continue
        try:
            receipt = submit(ledger, spec, forecaster, path, plan.settings, unattended=True)
        except InputError as error:
            if digest not in {*told(ledger), *(each for failure in failures for each in failure.about)}:
                failures.append(Failure(spec, str(error), (digest,)))
        else:
            log.info("%s: %s", path, " ".join(receipt.lines()))
            missed = {f"{spec} {forecaster} {day}": str(day) for day in receipt.too_late}
            if new := sorted(missed.keys() - told(ledger)):
                days = some([missed[key] for key in new])
                message = f"{path}: its rows of {days} came after their deadline. The others were taken."
                failures.append(Failure(spec, message, tuple(new)))


def _files(plan: Plan) -> Iterator[tuple[str, str, Path]]:
    """Oldest first, so that a later file replaces an earlier one's rows."""
    folder, known = plan.settings.submissions or DEFAULT, registrations(plan.ledger)
    for name in (name for name, each in known.items() if not each.retired):
        found = [*(folder / name).glob("*"), *(folder / name).glob("*/*")]
        tables = [
            p
            for p in found
            if p.suffix.lower() in SUFFIXES and p.is_file() and not p.name.startswith((".", "~$"))
        ]
        for path in sorted(tables, key=lambda path: (path.stat().st_mtime_ns, path.name)):
            yield name, table_name(path) if path.parent == folder / name else path.parent.name, path
