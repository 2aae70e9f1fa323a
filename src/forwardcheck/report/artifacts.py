"""What a run leaves in Prefect's UI, as Markdown."""

from pathlib import Path

from forwardcheck.report.pages import render
from forwardcheck.research.results import Study
from forwardcheck.results.standings import claims_of
from forwardcheck.results.status import status
from forwardcheck.store.ledger import Ledger


def daily_artifact(ledger: Ledger) -> str:
    """Today, the standings and the report's address, as the store now stands."""
    return render("summary.md", summary=status(ledger))


def study_artifact(study: Study, out: str | None, simulated: bool) -> str:
    return render(
        "study.md",
        spec=study.dataset.spec,
        claims={run.name: claims_of(run.assessment, run.assessment.verdicts) for run in study.runs},
        report=out and str(Path(out, "index.html").resolve()),
        simulated=simulated,
    )
