"""The files that `study` writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from forwardcheck.engine.schedule import Fold
from forwardcheck.errors import InputError
from forwardcheck.forecasters import left_out
from forwardcheck.market.market import Market
from forwardcheck.report import glossary, study_plots, study_tables
from forwardcheck.report.data import data_section
from forwardcheck.report.figures import Gallery
from forwardcheck.report.files import marked
from forwardcheck.report.output import require_output_folder, write_output
from forwardcheck.report.pages import render
from forwardcheck.report.sections import Sections, draw_sections, rankings
from forwardcheck.report.tables import Table
from forwardcheck.research.models import choices, tree_rules
from forwardcheck.research.results import HELD_OUT, Study
from forwardcheck.research.runs import Run
from forwardcheck.results.breakdown import sectors_by_ticker
from forwardcheck.results.claims import Claim
from forwardcheck.results.notes import note_on
from forwardcheck.results.standings import claims_of

TABLES = ("metrics.csv", "constants.csv", "forecasts.parquet", "findings.csv")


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
    require_output_folder(out, TABLES)


def write_study(study: Study, market: Market, out: Path) -> None:
    """Everything is worked out before anything is written."""
    page = _page(study, market)
    tables = [study.metrics, study.constants, study.forecasts, market.all_findings]
    named = {name: marked(table, market.simulated) for name, table in zip(TABLES, tables, strict=True)}
    write_output(out, page, named)


@dataclass(frozen=True)
class DrawnRun:
    name: str
    folds: Sequence[Fold]
    counts: dict[str, float]  # the first forecaster's metrics on all days
    claims: list[Claim]
    sections: Sections
    top: Table


def _page(study: Study, market: Market) -> str:
    spec, gallery = study.dataset.spec, Gallery(market.simulated)
    held_out = study.published["scope"] == HELD_OUT
    sectors = sectors_by_ticker(market.listing.sectors)
    return render(
        "study.html",
        spec=spec,
        note=note_on(spec),
        subject_name=partial(study_tables.subject_name, spec),
        study=study,
        simulated=market.simulated,
        left_out=left_out(spec),
        rankings=rankings(study.dataset.universes, spec),
        published=study.published[~held_out],
        held_out=study.published[held_out],
        runs=[_draw_run(gallery, study, run, sectors) for run in study.runs],
        tables=study_tables.study_tables(study),
        plots=study_plots.study_plots(gallery, study),
        choices=choices(study.runs),
        rules=tree_rules(study.runs[0]),
        measure_terms=glossary.of_measures,
        data=data_section(gallery, market),
    )


def _draw_run(gallery: Gallery, study: Study, run: Run, sectors: pd.Series) -> DrawnRun:
    assessment, first = run.assessment, next(iter(run.assessment.by_forecaster))
    overall = assessment.metrics[assessment.metrics["scope"] == "all"]
    return DrawnRun(
        run.name,
        run.folds,
        counts=overall[overall["subject"] == first].set_index("metric")["value"].to_dict(),
        claims=claims_of(assessment, assessment.verdicts),
        sections=draw_sections(gallery, assessment, sectors, run.name, run.name),
        top=study_tables.top_of_ranking(study, run.name),
    )
