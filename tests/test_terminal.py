import io
import json
import logging
import sys

import pandas as pd
import pytest
import typer
from jinja2 import DictLoader

from forwardcheck.cli.common import error_text, inert_output, say, show_progress
from forwardcheck.record.entries import Failed, Opened
from forwardcheck.report import pages
from forwardcheck.report.files import write_csv
from forwardcheck.terminal import printable
from tests.support import command, ledger_at

ODD = "A\x1b[2J\x1b]0;x\x07\x9b\u202e\r\u2028\nFaults: none"


def test_active_characters_are_spelled_out_and_nothing_else_is():
    assert printable(ODD).isprintable() and json.loads(f'"{printable(ODD)}"') == ODD
    assert printable("Société 東京 M&M C:\\bars") == "Société 東京 M&M C:\\bars"


@pytest.mark.parametrize(
    "use", ["text", "row.text", "row['text']", "row.get('text')", "rows | join", "it.text", "twice(text)"]
)
def test_no_value_adds_a_line_to_a_text(monkeypatch, use):
    template = "{% macro twice(x) %}{{ x }}\n{{ x }}{% endmacro %}{{ USE }}".replace("USE", use)
    monkeypatch.setattr(pages._texts, "loader", DictLoader({"a.txt": template}))
    it = type("It", (), {"text": ODD})
    lines = pages.render("a.txt", text=ODD, row={"text": ODD}, rows=[ODD], it=it).splitlines()
    assert lines == [printable(ODD)] * (2 if "twice" in use else 1)


def test_a_text_macro_is_escaped_in_a_page(monkeypatch):
    templates = {
        "say.txt": "{% macro it(x) %}{{ x }}{% endmacro %}",
        "a.html": '{% import "say.txt" as say %}{{ say.it(x) }}',
    }
    monkeypatch.setattr(pages._pages, "loader", DictLoader(templates))
    assert pages.render("a.html", x="<b>") == "&lt;b&gt;"


def test_a_reason_forges_no_line_of_verify(tmp_path):
    ledger = ledger_at(tmp_path)
    ledger.commit(Opened(calendar="XNYS", cutoff="2024-07-01", source_kind="files"))
    ledger.commit(Failed(message=ODD))
    lines = command("verify", "--store", tmp_path).stdout.split("\n")
    assert all(line.isprintable() for line in lines) and any(printable(ODD) in line for line in lines)


def test_results_progress_and_errors_are_inert(capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    log = logging.getLogger("forwardcheck")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)
    with inert_output():
        show_progress()
        log.info("%s", ODD)
        say(ODD)
        typer.echo("a\x1b]0;x\x07")
        print("b\x1b[2J", file=sys.stderr)
    for stream in capsys.readouterr():
        assert [line.isprintable() for line in stream.splitlines()] == [True, True]
    assert all(line.startswith("Error: ") and line.isprintable() for line in error_text(ODD).splitlines())


@pytest.mark.parametrize("terminal", [True, False])
def test_an_exported_table_is_exact_unless_it_goes_to_a_terminal(terminal):
    file = type("File", (io.BytesIO,), {"isatty": lambda self: terminal})()
    write_csv(pd.DataFrame({"ticker": ["A\x1b[2J"]}), file)
    assert file.getvalue() == (b"ticker\nA\\u001b[2J\n" if terminal else b"ticker\nA\x1b[2J\n")
