"""Metrics laid out for a page, with the source's figures beside ours."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from forwardcheck.report import glossary
from forwardcheck.report.cast import cast_of
from forwardcheck.results.wording import MISSING, figure, metric_name
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED, book_id, equal_weight_id, is_tradable
from forwardcheck.specs.schema import Spec

# The published figures that stand for a model. One fold's, or an ablation's, would be mistaken for them.
WHOLE_SAMPLES = ("all", "folds", "fold_mean", "walk")
RANKING = ["average_precision", "lift", "roc_auc", "brier", "brier_skill", "ece", "precision", "recall"]
CLASSES = ["accuracy", "macro_f1", "macro_precision", "macro_recall", "average_precision", "brier_skill"]
BREACHES = ["breach_rate", "kupiec_p", "christoffersen_p", "basel_green", "basel_yellow", "basel_red"]
RISKS = ["volatility", "sharpe", "max_drawdown", "beta", "exposure", "turnover"]
BOOK = ["total_return", "summed_return", "cagr", *RISKS]
EXITS = "assumed_exits"
MOST_COLUMNS = 10  # of subjects side by side, which is what a printed page holds


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # small print below it, such as an interval
    colour: str = ""  # of a forecaster
    style: str = ""
    shade: str = ""  # its background
    order: float | None = None  # what it sorts by, if not its text


@dataclass(frozen=True)
class Row:
    label: Cell
    cells: list[Cell]
    style: str = ""


@dataclass(frozen=True)
class Table:
    header: Sequence[str | Cell]
    rows: list[Row]
    terms: Mapping[str, str] = field(default_factory=dict)


Figures = Mapping[tuple[str, str], tuple[float, float, float]]


def figures_of(metrics: pd.DataFrame, scope: str) -> Figures:
    rows = metrics[metrics["scope"] == scope]
    keys = zip(rows["subject"].tolist(), rows["metric"].tolist(), strict=True)
    return dict(zip(keys, map(tuple, rows[["value", "low", "high"]].to_numpy().tolist()), strict=True))


def forecaster_labels(spec: Spec) -> dict[str, Cell]:
    return {key: Cell(each.name, each.role, each.colour) for key, each in cast_of(spec).items()}


def book_labels(spec: Spec, book: str, fill: str) -> dict[str, Cell]:
    names = forecaster_labels(spec)
    own = {book_id(book, key, fill): label for key, label in names.items()}
    matched = {
        book_id(book, key, fill) + MATCHED: Cell("Matched equal weight", f"at the exposure of {label.text}")
        for key, label in names.items()
        if not spec.forecasters[key].baseline
    }
    yardsticks = {equal_weight_id(fill): Cell("Equal weight"), BENCHMARK: Cell(spec.benchmark or "")}
    return own | matched | yardsticks


def fill_name(fill: str) -> str:
    return fill.replace("_", " ") + ("" if is_tradable(equal_weight_id(fill)) else ", which is not tradable")


def headline_metrics(spec: Spec) -> list[str]:
    if spec.number:
        shown = [*spec.number.measures, *(BREACHES if spec.number.levels else [])]
    else:
        shown = CLASSES if spec.study.metric in ("macro_f1", "accuracy") else RANKING
    is_handed_in = any(entry.submitted for entry in spec.forecasters.values())
    return [*shown, "coverage"] if is_handed_in else shown


def by_subject(spec: Spec, ours: Figures, labels: Mapping[str, Cell], metrics: Sequence[str]) -> Table:
    """A row a subject, each followed by what the source published for it."""
    rows = []
    for subject, label in labels.items():
        if any((subject, metric) in ours for metric in metrics):
            rows.append(Row(label, [cell(ours, subject, metric) for metric in metrics]))
            for published in (each for each in spec.published if each.scope in WHOLE_SAMPLES):
                theirs = published.figures.get(subject, {})
                if theirs.keys() & set(metrics):
                    cells = [Cell(figure(theirs[m], m) if m in theirs else "") for m in metrics]
                    rows.append(Row(Cell("published", published.sample), cells, "published"))
    return Table(["", *map(metric_name, metrics)], rows)


def by_metric(
    spec: Spec, ours: Figures, labels: Mapping[str, Cell], scope: str, explained: Sequence[str]
) -> list[Table]:
    """Every metric of these subjects, with what the source published for the same scope in small print."""
    measured = {subject for subject, _ in ours}
    subjects = [subject for subject in labels if subject in measured]
    metrics = dict.fromkeys(m for subject, m in ours if subject in labels and m != "tradable")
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
            [f"published {figure(theirs[subject, metric], metric)}"] if (subject, metric) in theirs else []
        )
        return Cell(own.text, "; ".join(filter(None, [own.note, *published])))

    tables, parts = [], math.ceil(len(subjects) / MOST_COLUMNS)
    width = math.ceil(len(subjects) / parts) if parts else 1
    for start in range(0, len(subjects), width):
        part = subjects[start : start + width]
        rows = [Row(Cell(metric_name(m)), [beside(subject, m) for subject in part]) for m in metrics]
        terms = {} if start else glossary.of_metrics(m for m in metrics if m not in explained)
        tables.append(Table(["", *(labels[subject] for subject in part)], rows, terms))
    return tables


def cell(ours: Figures, subject: str, metric: str) -> Cell:
    if (subject, metric) not in ours:
        return Cell(MISSING)
    value, low, high = (figure(number, metric) for number in ours[subject, metric])
    if metric == EXITS and ours[subject, metric][0]:
        return Cell(value, f"total {cell(ours, subject, 'stressed_total_return').text}")
    return Cell(value, "" if low in (MISSING, high) else f"{low} to {high}")
