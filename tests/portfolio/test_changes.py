import pandas as pd
import pytest

from forwardcheck.portfolio.changes import trades


def book(**values):
    value = pd.Series(values, dtype=float)
    return pd.DataFrame({"value": value, "weight": value / value.sum()})


@pytest.mark.parametrize(
    ("proposed", "expected"),
    [
        (book(A=60, B=40, C=25), {"C": 0.25}),
        (book(A=6000, B=3000, CASH=1000), {"B": -0.1}),
        (book(A=50, B=50).assign(value=float("nan")), {"A": -0.1, "B": 0.1}),
        (book(A=60, B=40), {}),
    ],
    ids=["new money", "another size", "weights", "no change"],
)
def test_trades_are_only_what_was_changed(proposed, expected):
    assert trades(book(A=60, B=40), proposed)["trade"].to_dict() == pytest.approx(expected)
