"""Every finding of a study is a row of the one metrics table."""

from collections.abc import Iterable, Mapping

import pandas as pd

from forwardcheck.books.performance import METRIC_TYPES


def metric_rows(scope: str, by_subject: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
    rows = [
        (subject, scope, metric, value, None, None)
        for subject, values in by_subject.items()
        for metric, value in values.items()
    ]
    return pd.DataFrame(rows, columns=list(METRIC_TYPES)).astype(METRIC_TYPES)


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([metric_rows("", {}), *tables], ignore_index=True)[list(METRIC_TYPES)]
