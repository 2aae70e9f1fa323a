"""The plots that only a study's page has."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from forwardcheck.report.figures import GREY, INK, Gallery, Plot, legend_below, styles
from forwardcheck.research.importance import PERMUTED
from forwardcheck.research.results import Study
from forwardcheck.research.significance import Ranking
from forwardcheck.results.wording import metric_name
from forwardcheck.specs.schema import Spec


def study_plots(gallery: Gallery, study: Study) -> dict[str, list[Plot]]:
    spec, table, main = study.dataset.spec, study.metrics, study.runs[0]
    metric, by_fold = metric_name(spec.study.metric), []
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
            f"{name}: {metric} lost when one feature is shuffled.",
            partial(_importance, spec, rows),
            height=0.9 + 0.19 * len(rows),
        )
        for name, rows in table[table["metric"] == "importance"].groupby("subject", sort=False)
    ]
    return {"by_fold": by_fold, "importance": importance}


def _by_fold(spec: Spec, scores: pd.DataFrame, figure: Figure) -> None:
    axes, style = figure.subplots(), styles(spec)
    for name, rows in scores.groupby("subject", sort=False):
        axes.plot(
            rows["scope"].str.removeprefix("fold_"),
            rows["value"],
            marker="o",
            ms=4,
            label=name,
            **style[name],
        )
    axes.set(xlabel="Fold", ylabel=metric_name(spec.study.metric))
    legend_below(figure, axes, 4)


def _critical_difference(spec: Spec, ranking: Ranking, figure: Figure) -> None:
    from scikit_posthocs import critical_difference_diagram  # slow to import

    axes, style = figure.subplots(), styles(spec)
    critical_difference_diagram(
        ranking.mean_ranks,
        ranking.nemenyi,
        ax=axes,
        label_fmt_left="{label} ({rank:.1f}) ",
        label_fmt_right=" ({rank:.1f}) {label}",
        color_palette={name: style[name]["color"] for name in ranking.mean_ranks.index},
        crossbar_props={"color": INK},
    )
    axes.set_title(f"Critical difference: {ranking.overall['critical_difference']:.2f} ranks")
    axes.grid(False)
    axes.margins(x=0.08)


def _importance(spec: Spec, rows: pd.DataFrame, figure: Figure) -> None:
    axes, rows = figure.subplots(), rows.sort_values("value", kind="stable")
    colour = styles(spec)[rows["subject"].iloc[0]]["color"]
    axes.barh(rows["scope"].str.removeprefix(PERMUTED), rows["value"], color=colour)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.grid(False, axis="y")
    axes.margins(y=0.01)
    axes.locator_params("x", nbins=5)
    axes.set(xlabel=f"{metric_name(spec.study.metric)} lost")
