"""Runs the rules on a table of evidence, with Great Expectations."""

from collections.abc import Mapping
from functools import cache
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from forwardcheck.expectations.conditions import Expectation, InSet, Null
from forwardcheck.expectations.rules import SCOPES, TEXT_COLUMNS, Rule, parse_suites
from forwardcheck.market.findings import findings_at, no_findings

EVERY_ROW = {
    "result_format": "COMPLETE",
    "partial_unexpected_count": 0,
    "return_unexpected_index_query": False,
}


@cache
def _context() -> Any:
    import great_expectations as gx  # takes seconds, which commands that validate nothing are spared
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return context


def _unexpected(expectation: Expectation, values: pd.Series) -> pd.Index:
    from great_expectations.core.batch import Batch
    from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
    from great_expectations.validator.validator import Validator

    if not isinstance(expectation, Null) and values.hasnans:
        values = values.dropna()  # they pass anyway, and Great Expectations is slow to leave them out
    # A data source would fingerprint the frame twice, which takes three times as long as the test itself.
    validator = Validator(
        PandasExecutionEngine(), data_context=_context(), batches=[Batch(values.to_frame())]
    )
    arguments = expectation.model_dump(exclude={"type"}) | {"result_format": EVERY_ROW}
    configuration = ExpectationConfiguration(expectation.type, arguments)
    [outcome] = validator.graph_validate([configuration], {"catch_exceptions": False})
    return pd.Index(outcome.result.get("unexpected_index_list", []), dtype="int64")


def _may_break(expectation: Expectation, values: pd.Series) -> bool:
    """False where a column's extremes show that no row does. Each test costs 25 ms, however few its rows."""
    if isinstance(expectation, Null) or expectation.type == "expect_column_values_to_be_in_set":
        return True
    if isinstance(expectation, InSet) and expectation.column in TEXT_COLUMNS:
        return bool(values.isin(expectation.value_set).any())
    least, most = np.fmin.reduce(values.to_numpy()), np.fmax.reduce(values.to_numpy())
    if isinstance(expectation, InSet):
        return any(isinstance(value, str) or least <= value <= most for value in expectation.value_set)
    low, high = expectation.min_value, expectation.max_value
    too_low = low is not None and (least <= low if expectation.strict_min else least < low)
    too_high = high is not None and (most >= high if expectation.strict_max else most > high)
    return bool(too_low or too_high)


def _breaking(expectations: list[Expectation], evidence: pd.DataFrame) -> pd.Index:
    """The rows that break every one of the expectations."""
    rows = evidence[list({each.column: None for each in expectations})]
    for done, expectation in enumerate(expectations):
        if rows.empty or not all(_may_break(each, rows[each.column]) for each in expectations[done:]):
            return rows.index[:0]
        rows = rows.loc[_unexpected(expectation, rows[expectation.column])]
    return rows.index


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _details(rule: Rule, rows: pd.DataFrame) -> list[str] | str:
    template = Template(rule.detail)
    if not rule.shown:
        return template.safe_substitute()
    cases = rows.groupby(rule.shown, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    distinct = rows[rule.shown].iloc[np.unique(cases, return_index=True)[1]].map(_text)
    texts = [template.safe_substitute(case) for case in distinct.to_dict("records")]
    return [texts[case] for case in cases]


class Checker:
    def __init__(self, suites: Mapping[str, str]) -> None:
        self._rules = parse_suites(suites)

    def columns(self, *tables: str) -> set[str]:
        """Those that the tables' rules test or show."""
        return {column for table in tables for rule in self._rules[table] for column in rule.columns}

    def __call__(self, table: str, evidence: pd.DataFrame) -> pd.DataFrame:
        """Findings, indexed like the evidence. A row's first block or quarantine is its only finding."""
        found = [no_findings()]
        stopped = pd.Index([], dtype="int64")
        for rule in self._rules[table]:
            failing = _breaking(rule.expectations, evidence)
            if failing.empty:
                continue
            rows = evidence.loc[failing.difference(stopped)]
            if rule.doubtful and "real" in rows:
                rows = rows[~rows["real"]]
            if rows.empty:
                continue
            value = rows[rule.value] if rule.value else np.nan
            found.append(
                findings_at(rows, rule.check, rule.action, SCOPES[table], _details(rule, rows), value)
            )
            if rule.action != "note":
                stopped = stopped.union(rows.index)
        return pd.concat(found)
