import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.expectations import load_suites
from forwardcheck.expectations.checker import Checker
from tests.expectations.markets import SUITES, checked, listed, quiet_bars, rows, scale

PENNIES = """
table = "bars"
[[rule]]
check = "penny_stock"
action = "quarantine"
detail = "$ticker closes under $$99: {close.__class__}"
expect_any = [{ type = "expect_column_values_to_be_between", column = "close", min_value = 90 }]
"""


def test_a_users_suite_adds_a_check_and_its_detail_stays_text(tmp_path):
    (tmp_path / "pennies.toml").write_text(PENNIES, encoding="utf-8-sig")
    bars = quiet_bars()
    scale(bars, rows(bars, "A", 30), 0.88)
    findings, panel = checked(bars, suites=load_suites(tmp_path))
    assert listed(findings) == [(30, "A", "penny_stock", "quarantine")]
    assert findings["detail"].item() == "A closes under $99: {close.__class__}"
    assert not panel.tradable["A"].iloc[30]


def test_a_suite_of_the_same_name_replaces_the_shipped_one(tmp_path):
    (tmp_path / "moves.toml").write_text('table = "moves"')
    assert load_suites(tmp_path) == SUITES | {"moves": 'table = "moves"'}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("min_value = 90", 'min_value = 90, row_condition = "close > 1"', "row_condition: Extra inputs"),
        ("min_value = 90", 'min_value = { "$PARAMETER" = "1 + 1" }', "valid number"),
        ("values_to_be_between", "value_z_scores_to_be_less_than", "expect_column_values_to_be_between"),
        (", min_value = 90", "", "give min_value"),
        ('"close"', '"price"', "no column price. Use one of ticker, open"),
        ("$ticker", "$name", "no column name"),
        ('"quarantine"', '"block"', "the action on bars is quarantine or note"),
        ("penny_stock", "gone", "another name"),
        ("[[rule]]", "[[rule]", "not valid TOML"),
    ],
)
def test_a_faulty_suite_is_refused_by_name(tmp_path, old, new, message):
    (tmp_path / "pennies.toml").write_text(PENNIES.replace(old, new))
    with pytest.raises(InputError, match=f"pennies.toml.*{message}"):
        load_suites(tmp_path)


def rule_for(condition):
    return {"own": PENNIES.partition("expect_any")[0] + f'when = ["{condition}"]'}


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        ("close > 2", "C"),
        ("close >= 2", "BC"),
        ("close < 2", "A"),
        ("2 >= close", "AB"),
        ("-1 < close <= 2", "AB"),
        ("close == 2", "B"),
        ("close != 2", "AC"),
        ("ticker in ['A', 'D']", "AD"),
        ("ticker not in ['A', 'D']", "BC"),
        ("close is empty", "D"),
        ("close is not empty", "ABC"),
    ],
)
def test_a_rule_finds_the_rows_that_meet_its_condition(condition, found):
    evidence = pd.DataFrame(
        {"date": pd.Timestamp("2024-01-31"), "ticker": [*"ABCD"], "close": [1, 2, 3, np.nan]}
    )
    assert "".join(Checker(rule_for(condition))("bars", evidence)["ticker"]) == found


@pytest.mark.parametrize(
    "condition",
    [
        "close",
        "close > open",
        "close = 1",
        "close > 1 or low < 1",
        "close > exit()",
        "ticker > 1",
        "close == 'A'",
    ],
)
def test_what_is_no_condition_is_refused(condition):
    with pytest.raises(InputError, match=r"own\.toml.*(is no condition|is text|wrong kind)"):
        Checker(rule_for(condition))


def test_a_folder_without_suites_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no suite"):
        load_suites(tmp_path / "absent")


def test_loading_suites_does_not_import_great_expectations():
    code = "import sys, forwardcheck.expectations as e; e.load_suites(); print(*sys.modules)"
    assert "great_expectations" not in subprocess.check_output([sys.executable, "-c", code], text=True)
