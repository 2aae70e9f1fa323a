"""The plots that only a study's page has."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from forwardcheck.report.cast import cast_of
from forwardcheck.report.figures import GREY, INK, Gallery, Plot, frame
from forwardcheck.research.importance import PERMUTED
from forwardcheck.research.results import Study
from forwardcheck.research.significance import Ranking
from forwardcheck.results.wording import metric_name
from forwardcheck.specs.schema import Spec


def study_plots(gallery: Gallery, study: Study) -> dict[str, list[Plot]]:
    spec, table, main = study.dataset.spec, study.metrics, study.runs[0]
    metric, by_fold = _title(spec), []
    scores = table[table["scope"].isin(list(main.assessment.scopes)) & (table["metric"] == spec.study.metric)]
    if len(scores):
        by_fold.append(gallery.draw("by-fold", f"{metric} in each fold.", partial(_by_fold, spec, scores)))
    if study.ranking:
        caption = (
            "Critical-difference diagram: mean rank over the folds, 1 being best. "
            "Nemenyi's test at 5% cannot tell apart the forecasters that a black bar joins."
        )
        by_fold.append(gallery.draw("ranks", caption, partial(_critical_difference, spec, study.ranking)))
    importance = [
        gallery.draw(
            f"importance-{name}",
            f"{cast_of(spec)[name].name}: {metric} lost when one feature is shuffled.",
            partial(_importance, spec, rows),
            height=0.9 + 0.19 * len(rows),
        )
        for name, rows in table[table["metric"] == "importance"].groupby("subject", sort=False)
    ]
    return {"by_fold": by_fold, "importance": importance}


def _by_fold(spec: Spec, scores: pd.DataFrame, figure: Figure) -> None:
    axes, cast = figure.subplots(), cast_of(spec)
    for name, rows in scores.groupby("subject", sort=False):
        axes.plot(rows["scope"].str.removeprefix("fold_"), rows["value"], marker="o", ms=4, **cast[name].line)
    axes.set(xlabel="Fold", title=_title(spec))
    frame(figure, axes, left=0.7, bottom=0.48)


def _title(spec: Spec) -> str:
    """Plots have the metric's own unit, where tables may have basis points."""
    return metric_name(spec.study.metric).removesuffix(" (bp)")


def _critical_difference(spec: Spec, ranking: Ranking, figure: Figure) -> None:
    from scikit_posthocs import critical_difference_diagram  # slow to import

    axes, cast = figure.subplots(), cast_of(spec)
    names = {key: member.name for key, member in cast.items()}
    critical_difference_diagram(
        ranking.mean_ranks.rename(names),
        ranking.nemenyi.rename(index=names, columns=names),
        ax=axes,
        label_fmt_left="{label} ({rank:.1f}) ",
        label_fmt_right=" ({rank:.1f}) {label}",
        color_palette={member.name: member.colour for member in cast.values()},
        crossbar_props={"color": INK},
    )
    axes.set_title(f"Critical difference: {ranking.overall['critical_difference']:.2f} ranks", y=1.15)
    axes.grid(False)
    axes.margins(x=0.08)


def _importance(spec: Spec, rows: pd.DataFrame, figure: Figure) -> None:
    axes, rows = figure.subplots(), rows.sort_values("value", kind="stable")
    colour = cast_of(spec)[rows["subject"].iloc[0]].colour
    axes.barh(rows["scope"].str.removeprefix(PERMUTED), rows["value"], color=colour)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.grid(False, axis="y")
    axes.margins(y=0.01)
    axes.locator_params("x", nbins=5)
    axes.set(xlabel=f"{_title(spec)} lost")
