"""Later runs keep checking a user's own features."""

from datetime import date

import pandas as pd
import pytest

from forwardcheck.errors import SpecError
from forwardcheck.features import lookahead
from forwardcheck.pipeline.admitting import admit_specs
from forwardcheck.pipeline.bars import pull_bars, store_bars, validate_bars
from forwardcheck.pipeline.catching_up import catch_up
from forwardcheck.pipeline.failures import Failures
from forwardcheck.pipeline.plan import plan_run
from forwardcheck.record.entries import CodeChanged, Issued
from forwardcheck.record.freezing import register
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import to_toml
from tests.support import ledger_at, simulated_bars, tiny_spec, write_source

BARS = simulated_bars(3, "2022-10-03", "2024-07-12")
LAB = """
import pandas as pd

def from_a_file(panel):
    mood = pd.read_csv("mood.csv", index_col=0, parse_dates=True)["mood"].reindex(panel.days)
    return panel.returns.rolling(5).std().mul(mood, axis=0)

def leaks_from_july(panel):
    tomorrow = panel.returns.shift(-1).fillna(0).abs()
    return panel.returns.rolling(5).std() + tomorrow.mul(panel.days >= "2024-07-09", axis=0)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "moodlab.py").write_text(LAB)
    (tmp_path / "forwardcheck.toml").write_text('modules = ["moodlab"]')
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(lookahead, "SECONDS", 0)  # one trial

    def until(day, feature, bars=BARS, accept=None):
        spec = tiny_spec(features=[f"moodlab:{feature}"], universe={})
        (tmp_path / "spec.toml").write_text(to_toml(spec))
        settings = load_settings(source=write_source(tmp_path / "market", bars), store="store")
        plan = plan_run(settings, ["spec.toml"], True, date(2024, 7, day), accept)
        update = validate_bars(pull_bars(plan), plan.suites)
        admitted = admit_specs(plan, update.market, Failures())
        store_bars(plan, update)
        if admitted:
            register(plan.ledger, admitted)
        catch_up(plan, spec, update.market)
        return plan.ledger.last(Issued).details.last.day

    return until


def write_mood(changes=None):
    mood = pd.Series(1.0, pd.bdate_range("2022", "2025"), name="mood")
    for day, value in (changes or {}).items():
        mood[day] = value
    mood.to_csv("mood.csv")


def test_revised_bars_and_a_late_input_stop_nothing_but_a_rewritten_input_does(run):
    write_mood({"2024-07-08": None})
    assert run(9, "from_a_file") == 9

    write_mood()
    revised = BARS.copy()
    revised.loc[revised["date"] == "2024-07-05", ["open", "high", "low", "close"]] *= 1.01
    assert run(10, "from_a_file", revised) == 10

    write_mood({"2024-03-12": 1.01})
    with pytest.raises(SpecError, match=r"stopped: .*moodlab:from_a_file .* the last being 2024-03-12"):
        run(11, "from_a_file", revised)
    assert run(11, "from_a_file", revised, accept="the vendor restated March") == 11
    assert ledger_at("store").last(CodeChanged).details.reason == "the vendor restated March"


def test_a_leak_that_only_shows_after_registration_stops_the_spec_before_it_is_used(run):
    assert run(8, "leaks_from_july") == 8
    with pytest.raises(
        SpecError, match=r"tiny is stopped\. Feature moodlab:leaks_from_july reads the future"
    ):
        run(11, "leaks_from_july")
    assert ledger_at("store").last(Issued).details.last.day == 8
