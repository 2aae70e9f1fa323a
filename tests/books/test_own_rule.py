from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from forwardcheck.books import run_books
from forwardcheck.errors import InputError, SpecError
from tests.books.markets import (
    decisions,
    make_forecasts,
    make_panel,
    make_spec,
    one_book,
    random_market,
    without,
)

HERE = [__name__]


def unalerted(today, panel, gate):
    return (today["score"] <= gate) / len(today)


def first_day_only(today, panel):
    return {"A": 0.5, "B": -0.25} if len(panel.days) == 1 else None


def tomorrows_winners(today, panel):
    return (panel.returns.shift(-1).iloc[-1][today.index] > 0) / len(today)


def reads_the_outcome(today, panel):
    return (today["outcome"] == "low") / len(today)


def gives(today, panel, answer):
    return answer


def own(function, **params):
    return {"rule": f"{__name__}:{function.__name__}", "params": params}


def test_the_gate_written_as_an_own_rule_is_the_gate():
    panel, forecasts = random_market(days=30, halts=0.1)
    spec = make_spec({"gate": {"rule": "gate"}, "own": own(unalerted, gate=0.8)}, costs={})
    books = run_books(spec, panel, without(forecasts, panel, (5, "A001")), HERE)
    built_in, users = (one_book(books, f"{name}/model/next_open") for name in spec.books)
    pd.testing.assert_frame_equal(built_in.drop(columns="book"), users.drop(columns="book"))


def test_a_rule_may_short_and_may_leave_the_book_as_it_is():
    panel = make_panel({"A": [10, 10, 20], "B": [10] * 3, "C": [10] * 3})
    weights = decisions(own(first_day_only), panel, make_forecasts(panel), HERE)
    np.testing.assert_allclose(weights[[0, 2]], [[0.5, -0.25, 0], [1 / 1.5, -0.25 / 1.5, 0]], atol=1e-4)


def test_a_rule_is_handed_no_later_bar_and_no_outcome():
    panel, forecasts = random_market(days=10)
    books = run_books(make_spec({"own": own(tomorrows_winners)}), panel, forecasts, HERE)
    assert (one_book(books, "own/model/next_open")["exposure"] == 0).all()
    with pytest.raises(SpecError, match="KeyError: 'outcome'"):
        run_books(make_spec({"own": own(reads_the_outcome)}), panel, forecasts, HERE)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ({"A": 60, "B": 40}, "wants 100 times"),
        ({"A": 50, "B": -50}, "100 with shorts"),
        ({"A": -np.inf}, "inf with shorts"),
        ({"Z": 0.5}, "wants Z, which has no forecast"),
        ([0.5, 0.5], "wants 0, which has no forecast"),
        ({"A": "half"}, "failed with ValueError"),
    ],
)
def test_a_wrong_answer_is_refused_with_its_day(answer, complaint):
    panel = make_panel({"A": [10] * 2, "B": [10] * 2})
    with pytest.raises(SpecError, match=f"on 2024-01-02, .*{complaint}"):
        run_books(make_spec({"own": own(gives, answer=answer)}), panel, make_forecasts(panel), HERE)


def test_the_rule_in_the_docs_trades_on_fridays(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "books.md").read_text()
    (tmp_path / "weekly.py").write_text(page.partition("```python")[2].partition("```")[0])
    monkeypatch.syspath_prepend(tmp_path)
    panel = make_panel({name: [10] * 3 for name in "ABC"}, start="2024-01-04")
    forecasts = make_forecasts(panel, score=[[1, 2, 3], [3, 2, 1], [1, 2, 3]])
    weights = decisions({"rule": "weekly:calmest", "params": {"count": 2}}, panel, forecasts, ["weekly"])
    np.testing.assert_allclose(weights, [[0, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]])


def test_a_module_that_the_settings_do_not_list_is_not_run():
    panel, forecasts = random_market(days=3)
    with pytest.raises(InputError, match="modules = "):
        run_books(make_spec({"own": own(first_day_only)}), panel, forecasts)
