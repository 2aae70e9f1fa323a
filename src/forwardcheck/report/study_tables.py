"""The tables that only a study's page has. One without rows is not shown."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from forwardcheck.report.tables import Cell, Row, Table, by_subject, cell, figures_of, forecaster_labels
from forwardcheck.research import trials
from forwardcheck.research.groups import GROUPS
from forwardcheck.research.results import Study
from forwardcheck.research.runs import as_published_for
from forwardcheck.research.sample import TRAINING
from forwardcheck.research.significance import FIELD
from forwardcheck.results.notes import note_on
from forwardcheck.results.wording import figure, metric_name, readable
from forwardcheck.specs.schema import Spec

TOP = [
    "precision_at_50",
    "days_behind_top_50",
    "precision_at_100",
    "days_behind_top_100",
    "top_decile_precision",
    "top_decile_recall",
    "top_decile_volatility",
    "other_volatility",
    "recall_at_5pct_false_positives",
    "event_recall",
    "event_recall_in_advance",
]
MCNEMAR = ["accuracy_gap", "rows_only_first_right", "rows_only_second_right", "mcnemar_p"]


def study_tables(study: Study) -> dict[str, Table]:
    spec, ranking = study.dataset.spec, study.ranking
    shares = [f"{name}_share" for name in spec.label.classes]
    outcomes = ["mean_outcome"] if spec.number else shares
    ablations = {trials.WITHOUT + name: f"without {name.replace('_', ' ')}" for name in spec.study.ablations}
    splits = {trials.UNPURGED: "unpurged", trials.SHUFFLED: "shuffled"}
    controls = {
        trials.ON_PAST: "past label, judged on the past",
        trials.ON_FUTURE: "past label, judged on the future",
    }
    overall = list(ranking.overall) if ranking else []
    return {
        "by_fold": _by_fold(study),
        "ranks": _of_scope(study, study.runs[0].name, overall, {FIELD: Cell("ours")}),
        "pairs": _of_scope(study, "all", ["nemenyi_p", "wilcoxon_p", "holm_p"]),
        "mcnemar": _of_scope(study, "all", MCNEMAR),
        "ablations": _trials(study, spec.study.ablate, ablations),
        "splits": _trials(study, spec.study.leak, splits),
        "control": _trials(study, spec.study.control, controls),
        "groups": _of_scope(study, GROUPS, ["rows", *outcomes]),
        "medians": _medians(study),
        "sample": _of_scope(study, TRAINING, ["rows", "names", *shares]),
    }


def top_of_ranking(study: Study, run: str) -> Table:
    measured = set(study.metrics.loc[study.metrics["scope"] == run, "metric"])
    return _of_scope(
        study, run, [name for name in TOP if name in measured], forecaster_labels(study.dataset.spec)
    )


def _of_scope(
    study: Study, scope: str, shown: Sequence[str], labels: Mapping[str, Cell] | None = None
) -> Table:
    ours = figures_of(study.metrics, scope)
    labels = labels or {subject: Cell(subject_name(study.dataset.spec, subject)) for subject, _ in ours}
    return by_subject(as_published_for(study.dataset.spec, scope), ours, labels, shown)


def subject_name(spec: Spec, subject: str) -> str:
    """A forecaster, or a pair of them, by readable names."""
    names = note_on(spec).forecasters
    return " / ".join(names[part].name if part in names else readable(part) for part in subject.split("/"))


def _by_fold(study: Study) -> Table:
    spec, main = study.dataset.spec, study.runs[0]
    scopes = [*main.assessment.scopes, "fold_mean", "fold_sd"] if main.assessment.scopes else []
    columns, metric = [figures_of(study.metrics, scope) for scope in scopes], spec.study.metric
    theirs = {
        (row.subject, row.scope): row.published
        for row in study.published.itertuples()
        if row.metric == metric
    }
    rows = []
    for name, label in forecaster_labels(spec).items():
        if any((name, metric) in ours for ours in columns):
            rows.append(Row(label, [cell(ours, name, metric) for ours in columns]))
        published = [Cell(figure(theirs[name, s], metric) if (name, s) in theirs else "") for s in scopes]
        if any(each.text for each in published):
            rows.append(Row(Cell("published"), published, "published"))
    if scopes and not spec.number:
        first = next(iter(main.assessment.by_forecaster))
        rows.append(Row(Cell(f"Share of {spec.event}"), [cell(ours, first, "base_rate") for ours in columns]))
    spans = [f"{fold.first:%Y-%m} to {fold.last:%Y-%m}" for fold in main.folds]
    return Table(["", *spans, "Mean", "Sample sd"], rows)


def _trials(study: Study, names: Sequence[str], titles: Mapping[str, str]) -> Table:
    """Each forecaster as specified, and below it each refit."""
    spec, labels = study.dataset.spec, forecaster_labels(study.dataset.spec)
    others = spec.number.measures if spec.number else ["base_rate", "lift", "roc_auc", "accuracy"]
    shown = list(dict.fromkeys([spec.study.metric, "relative_change", *others]))
    rows = [
        row
        for name in names
        for scope, title in {trials.AS_SPECIFIED: "as specified", **titles}.items()
        for row in _of_scope(study, scope, shown, {name: replace(labels[name], note=title)}).rows
    ]
    return Table(["", *map(metric_name, shown)], rows)


def _medians(study: Study) -> Table:
    if not (study.probes and study.probes.groups):
        return Table([], [])
    medians = study.probes.groups.medians
    rows = [
        Row(Cell(name), [Cell(f"{value:.3g}") for value in values]) for name, values in medians.iterrows()
    ]
    return Table(["", *medians.columns], rows)
