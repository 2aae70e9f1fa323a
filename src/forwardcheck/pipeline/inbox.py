"""The folder of submissions: SPEC/FORECASTER.csv, or any number of files in SPEC/FORECASTER/."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from forwardcheck.cache import sha256
from forwardcheck.errors import InputError
from forwardcheck.pipeline import log
from forwardcheck.pipeline.failures import Failure, Failures, told
from forwardcheck.pipeline.plan import Plan
from forwardcheck.pipeline.submitting import ORIGINAL, Waiting, submit
from forwardcheck.readers.sheets import SUFFIXES, table_name
from forwardcheck.record.entries import Submitted
from forwardcheck.record.freezing import registrations
from forwardcheck.redaction import message_of
from forwardcheck.results.health import some
from forwardcheck.store.ledger import Raced

DEFAULT = Path("submissions")


def take_submissions(plan: Plan, failures: Failures) -> None:
    """Files stay where they are. One that has changed is read again, and a refused one fails only one run."""
    if plan.settings.submissions and not plan.settings.submissions.is_dir():
        absent = Failure(
            None, f"The submissions setting names {plan.settings.submissions}, which is no folder."
        )
        failures += [] if absent in failures else [absent]
    for spec, forecaster, path in _files(plan):
        try:
            failures += _take(plan, spec, forecaster, path)
        except Raced:
            raise
        except Exception as error:  # whatever a file does, the day's forecasts must not be lost to it
            message = message_of(error) if isinstance(error, InputError) else f"{path}: {message_of(error)}"
            message = message.encode(errors="replace").decode()  # a file's name need not be text
            version = sha256(f"{os.fsencode(path)!r} {_modified(path)}".encode())
            if version not in {*told(plan.ledger), *(each for failure in failures for each in failure.about)}:
                failures.append(Failure(None, message, (version,)))


def _take(plan: Plan, spec: str, forecaster: str, path: Path) -> Failures:
    ledger, name = plan.ledger, path.relative_to(_folder(plan)).as_posix()
    earlier = [e for e in ledger.find(Submitted, spec) if e.details.file == name]
    with path.open("rb") as file:
        if earlier and earlier[-1].objects[ORIGINAL] == hashlib.file_digest(file, "sha256").hexdigest():
            return []
    receipt = submit(ledger, spec, forecaster, path, plan.settings, Waiting(name, _modified(path)))
    log.info("%s: %s", path, " ".join(receipt.lines()))
    missed = {f"{spec} {forecaster} {day}": str(day) for day in receipt.too_late}
    if not (new := sorted(missed.keys() - told(ledger))):
        return []
    message = f"{path}: its rows of {some([missed[key] for key in new])} came after their deadline."
    return [Failure(spec, f"{message} The others were taken.", tuple(new))]


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def _folder(plan: Plan) -> Path:
    return plan.settings.submissions or DEFAULT


def _files(plan: Plan) -> Iterator[tuple[str, str, Path]]:
    """Each table, with the spec and forecaster that its place names. A misplaced one is refused, not missed.

    Oldest first, so that a later file replaces an earlier one's rows.
    """
    folder, known = _folder(plan), registrations(plan.ledger)
    if not plan.settings.submissions and not any(
        each.spec.fitted != each.spec.forecasters for each in known.values()
    ):
        return  # a folder of that name is not ours
    unregistered = {spec.name for spec in plan.new} - known.keys()
    tables = [path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file()]
    for path in sorted(tables, key=lambda path: (_modified(path), path.name)):
        parts = path.relative_to(folder).parts
        spec, forecaster, *_ = *parts[:-1], table_name(path), table_name(path)
        if spec not in unregistered and not any(part.startswith((".", "~$")) for part in parts):
            yield spec, forecaster, path
