"""The files that `study` writes."""

from pathlib import Path
from typing import Any

from forwardcheck.errors import InputError
from forwardcheck.forecasters import left_out
from forwardcheck.market.market import Market
from forwardcheck.report import study_plots, study_tables
from forwardcheck.report.data import data_section
from forwardcheck.report.figures import Gallery
from forwardcheck.report.files import marked
from forwardcheck.report.output import require_output_folder, write_output
from forwardcheck.report.pages import render
from forwardcheck.report.sections import book_blocks, fallback_share, forecast_block, rankings
from forwardcheck.research.models import choices, tree_rules
from forwardcheck.research.results import HELD_OUT, Study
from forwardcheck.research.runs import Run
from forwardcheck.results.claims import claim_rows
from forwardcheck.results.survivorship import unavailable_by_year

RUNS_SHOWN = 5  # of each check on the bars; `validate` lists them all


def require_writable(out: Path, source: str | None) -> None:
    """Asked before the fits, which can take a long time."""
    folder = out.resolve()
    if (
        source
        and (given := Path(source).expanduser().resolve()).is_dir()
        and folder in (given, given / "bars")
    ):
        raise InputError(
            f"{out} holds the bars, and the study's tables would be read as more. Choose another --out."
        )
    require_output_folder(out, ["metrics.csv", "constants.csv", "forecasts.parquet"])


def write_study(study: Study, market: Market, out: Path) -> None:
    """Everything is worked out before anything is written."""
    page = _page(study, market)
    tables = {
        "metrics.csv": study.metrics,
        "constants.csv": study.constants,
        "forecasts.parquet": study.forecasts,
    }
    write_output(out, page, {name: marked(table, market.simulated) for name, table in tables.items()})


def _page(study: Study, market: Market) -> str:
    spec, main, gallery = study.dataset.spec, study.runs[0], Gallery(market.simulated)
    held_out = study.published["scope"] == HELD_OUT
    return render(
        "study.html",
        spec=spec,
        study=study,
        simulated=market.simulated,
        left_out=left_out(spec),
        rankings=rankings(study.dataset.universes, main.assessment),
        unavailable=unavailable_by_year(market),
        published=study.published[~held_out],
        held_out=study.published[held_out],
        runs=[_run(gallery, study, run) for run in study.runs],
        tables=study_tables.study_tables(study),
        plots=study_plots.study_plots(gallery, study),
        choices=choices(study.runs),
        rules=tree_rules(main),
        data=data_section(gallery, market, RUNS_SHOWN),
    )


def _run(gallery: Gallery, study: Study, run: Run) -> dict[str, Any]:
    assessment = run.assessment
    books = book_blocks(gallery, assessment, run.name, run.name)
    return {
        "name": run.name,
        "folds": run.folds,
        "tally": next(iter(assessment.tallies.values())),
        "claims": claim_rows(assessment) if assessment.spec.claims else [],
        "forecasts": forecast_block(gallery, assessment, run.name, run.name),
        "top": study_tables.top_of_ranking(study, run.name),
        "books": books,
        "fallback_share": fallback_share(assessment) if books else 0,
        "defence": assessment.defence if books else [],
    }
