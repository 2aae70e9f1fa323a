"""The audit as a flow, so that it can be triggered from Prefect. `forwardcheck verify` needs no Prefect."""

import textwrap
from datetime import date

from prefect.artifacts import create_markdown_artifact

from forwardcheck.audit.verification import audit
from forwardcheck.flows.guarded import guarded_flow
from forwardcheck.pipeline.notifying import failure_told
from forwardcheck.report.pages import render
from forwardcheck.settings import load_settings


@guarded_flow("forwardcheck-verify")
def verify(store: str | None = None, replay: date | None = None) -> None:
    """Audits the store, and fails on any fault."""
    settings = load_settings(store=store)
    with failure_told(settings):
        found = audit(settings, replay)
        as_code = textwrap.indent(render("audit.txt", audit=found), "    ")
        create_markdown_artifact(as_code, key="forwardcheck-audit")
        found.require_sound()
