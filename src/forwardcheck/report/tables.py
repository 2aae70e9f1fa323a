"""Metrics laid out for a page, with the source's figures beside ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from forwardcheck.results.wording import MISSING, figure, metric_name
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED, book_id, equal_weight_id, is_tradable
from forwardcheck.specs.schema import Spec

# The published figures that stand for a model. One fold's, or an ablation's, would be mistaken for them.
WHOLE_SAMPLES = ("all", "folds", "fold_mean", "walk")
RANKING = [
    "average_precision",
    "lift",
    "roc_auc",
    "brier",
    "brier_skill",
    "ece",
    "precision",
    "recall",
    "accuracy",
]
CLASSES = [
    "accuracy",
    "macro_f1",
    "macro_precision",
    "macro_recall",
    "average_precision",
    "brier_skill",
    "ece",
]
BOOK = [
    "total_return",
    "summed_return",
    "cagr",
    "volatility",
    "sharpe",
    "max_drawdown",
    "beta",
    "exposure",
    "turnover",
]


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # small print below it, such as an interval


@dataclass(frozen=True)
class Row:
    label: Cell
    cells: list[Cell]
    style: str = ""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]


Figures = Mapping[tuple[str, str], tuple[float, float, float]]


def figures_of(metrics: pd.DataFrame, scope: str) -> Figures:
    rows = metrics[metrics["scope"] == scope]
    return {(row.subject, row.metric): (row.value, row.low, row.high) for row in rows.itertuples()}


def forecaster_labels(spec: Spec) -> dict[str, Cell]:
    return {
        name: Cell(
            name, "baseline" if entry.baseline else "designed after the holdout began" * entry.after_holdout
        )
        for name, entry in sorted(spec.forecasters.items(), key=lambda item: item[1].baseline)
    }


def book_labels(spec: Spec, book: str, fill: str) -> dict[str, Cell]:
    names = forecaster_labels(spec)
    own = {book_id(book, name, fill): label for name, label in names.items()}
    matched = {
        book_id(book, name, fill) + MATCHED: Cell("equal weight", f"at {name}'s past exposure")
        for name in names
        if not spec.forecasters[name].baseline
    }
    return (
        own | matched | {equal_weight_id(fill): Cell("equal weight"), BENCHMARK: Cell(spec.benchmark or "")}
    )


def fill_name(fill: str) -> str:
    return fill.replace("_", " ") + ("" if is_tradable(equal_weight_id(fill)) else ", not tradable")


def headline_metrics(spec: Spec) -> list[str]:
    return CLASSES if spec.study.metric in ("macro_f1", "accuracy") else RANKING


def by_subject(spec: Spec, ours: Figures, labels: Mapping[str, Cell], metrics: Sequence[str]) -> Table:
    """A row a subject, each followed by what the source published for it."""
    rows = []
    for subject, label in labels.items():
        if any((subject, metric) in ours for metric in metrics):
            rows.append(Row(label, [cell(ours, subject, metric) for metric in metrics]))
            for published in (each for each in spec.published if each.scope in WHOLE_SAMPLES):
                theirs = published.figures.get(subject, {})
                if theirs.keys() & set(metrics):
                    cells = [
                        Cell(figure(theirs[metric], metric) if metric in theirs else "") for metric in metrics
                    ]
                    rows.append(Row(Cell("published", published.sample), cells, "published"))
    return Table(["", *map(metric_name, metrics)], rows)


def by_metric(spec: Spec, ours: Figures, labels: Mapping[str, Cell], scope: str) -> Table:
    """Every metric of these subjects, with what the source published for the same scope in small print."""
    subjects = [subject for subject in labels if any(key[0] == subject for key in ours)]
    theirs = {
        (subject, metric): value
        for published in spec.published
        if published.scope == scope
        for subject, values in published.figures.items()
        for metric, value in values.items()
    }

    def beside(subject: str, metric: str) -> Cell:
        own = cell(ours, subject, metric)
        published = (
            f"published {figure(theirs[subject, metric], metric)}" if (subject, metric) in theirs else ""
        )
        return Cell(own.text, "; ".join(filter(None, [own.note, published])))

    metrics = dict.fromkeys(
        metric for subject, metric in ours if subject in subjects and metric != "tradable"
    )
    rows = [
        Row(Cell(metric_name(metric)), [beside(subject, metric) for subject in subjects])
        for metric in metrics
    ]
    return Table(
        ["", *(f"{labels[s].text} {labels[s].note}" if MATCHED in s else labels[s].text for s in subjects)],
        rows,
    )


def cell(ours: Figures, subject: str, metric: str) -> Cell:
    if (subject, metric) not in ours:
        return Cell(MISSING)
    value, low, high = (figure(number, metric) for number in ours[subject, metric])
    return Cell(value, "" if low in (MISSING, high) else f"{low} to {high}")
