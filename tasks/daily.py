"""The steps of the daily flow, as tasks."""

from contextlib import suppress

from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas import FlowRun, State

from forwardcheck.errors import StoreError
from forwardcheck.pipeline import admitting, adopting, bars, catching_up, inbox, publishing, witnessing
from forwardcheck.pipeline.notices import failure
from forwardcheck.pipeline.notifying import tell
from forwardcheck.record.opening import open_ledger
from forwardcheck.report.artifacts import daily_artifact
from forwardcheck.settings import Settings, load_settings
from forwardcheck.tasks import step

keep_or_adopt_rules = step(adopting.keep_or_adopt_rules)
take_submissions = step(inbox.take_submissions)
pull_bars = step(bars.pull_bars)
validate_bars = step(bars.validate_bars)
store_bars = step(bars.store_bars)
admit_specs = step(admitting.admit_specs)
catch_up = step(catching_up.catch_up)
witness_head = step(witnessing.witness_head)
publish_results = step(publishing.publish_results)
publish_report = step(publishing.publish_report)


def leave_artifact(settings: Settings) -> None:
    with suppress(StoreError):  # the run has said so
        ledger = open_ledger(settings)
        if ledger.entries:
            create_markdown_artifact(daily_artifact(ledger), key="forwardcheck-summary")


def tell_crash(flow: object, flow_run: FlowRun, state: State) -> None:
    """A run that is killed, as for want of memory, cannot speak. Whatever launched it calls this."""
    if flow_run.deployment_id:
        settings = load_settings(store=flow_run.parameters.get("store"))
        tell(settings, [failure(settings.store, "The run's process died. Prefect's UI has its log.")])
