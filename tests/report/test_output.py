import os
import re

import pandas as pd
import pytest

from forwardcheck.errors import InputError
from forwardcheck.record.entries import Retired
from forwardcheck.report.files import write_page
from forwardcheck.report.output import adding, write_output
from forwardcheck.report.study import require_writable
from forwardcheck.report.validation import require_apart
from tests.support import command, ledger_at

TABLE = pd.DataFrame({"a": [1]})
CHECKS = {
    "validate": (lambda out: require_apart("simulated", out), ["bars.csv", "findings.csv"]),
    "study": (lambda out: require_writable(out, None), ["metrics.csv", "constants.csv", "forecasts.parquet"]),
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fill(out, names):
    write_output(out, "<html></html>", dict.fromkeys(names, TABLE))


def test_validate_leaves_the_files_beside_its_input_alone(tmp_path):
    bars = "date,ticker,open,high,low,close,volume\n2024-01-02,AAA,1,1,1,1,1\n"
    for name, text in {"new.csv": bars, "bars.csv": bars, "index.html": "My notes"}.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    done = command("validate", tmp_path / "new.csv", "--out", tmp_path)
    assert done.returncode == 1 and "holds bars.csv and index.html" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("check", "tables"), CHECKS.values(), ids=CHECKS)
def test_only_an_unchanged_earlier_output_may_be_replaced(tmp_path, check, tables):
    for name in [*tables, "index.html"]:
        fill(out := tmp_path / name, tables)
        check(out)
        with (out / name).open("a") as file:
            file.write("mine")
        before = contents(out)
        for attempt in (check, lambda out: fill(out, tables)):
            with pytest.raises(InputError, match=re.escape(name)):
                attempt(out)
        assert contents(out) == before


@pytest.mark.parametrize("check", [check for check, _ in CHECKS.values()], ids=CHECKS)
def test_a_store_is_no_output_even_before_its_first_report(tmp_path, check):
    ledger_at(tmp_path).commit(Retired(reason=""))
    with pytest.raises(InputError, match="is a store"):
        check(tmp_path)


def test_a_link_is_not_replaced(tmp_path):
    (tmp_path / "bars.csv").symlink_to("on-another-disk.csv")
    with pytest.raises(InputError, match=r"holds bars\.csv"):
        require_apart("simulated", tmp_path)


def test_both_commands_can_share_a_folder_and_a_failure_costs_no_rerun(tmp_path):
    with adding(tmp_path, "bars.csv") as file:
        file.write(b"first")
        fill(tmp_path, ["findings.csv"])
    with pytest.raises(KeyboardInterrupt), adding(tmp_path, "bars.csv"):
        fill(tmp_path, ["metrics.csv"])
        raise KeyboardInterrupt
    for check, _ in CHECKS.values():
        check(tmp_path)
    assert sorted(contents(tmp_path)) == ["bars.csv", "findings.csv", "index.html", "metrics.csv"]
    assert contents(tmp_path)["bars.csv"] == b"first"


@pytest.mark.parametrize("seconds_later", [0, 30, -86_400])
def test_unsealed_output_is_known_unless_a_table_is_of_another_time(tmp_path, seconds_later):
    files = {
        "bars.csv": "date,ticker,open,high,low,close,volume\n",
        "findings.csv": "date,ticker,check,action\n",
        "index.html": "<html><title>Validation · forwardcheck</title></html>",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
        os.utime(tmp_path / name, (0, 1e9 + (seconds_later if name == "bars.csv" else 0)))
    if seconds_later:
        with pytest.raises(InputError, match=r"holds bars\.csv, which"):
            require_apart("simulated", tmp_path)
    else:
        with adding(tmp_path, "bars.csv"):
            fill(tmp_path, ["findings.csv"])
        assert contents(tmp_path)["bars.csv"] == b""


def test_a_private_file_stays_private(tmp_path):
    (page := tmp_path / "risk.html").touch(mode=0o600)
    write_page("new", page)
    assert (page.read_text(), page.stat().st_mode & 0o777) == ("new", 0o600)
