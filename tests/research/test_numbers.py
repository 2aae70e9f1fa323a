import re
import sys
from pathlib import Path

import pytest

from forwardcheck.errors import SpecError
from forwardcheck.research.models import tree_rules
from forwardcheck.specs.catalog import parse_spec
from tests.support import tiny_spec

MANUAL = (Path(__file__).parents[2] / "docs" / "numbers.md").read_text("utf-8")
EXAMPLES = dict(re.findall(r"```(?:python|toml)\n# (\S+)\n(.*?)```", MANUAL, re.S))


def figures(study):
    return study.metrics.set_index(["subject", "scope", "metric"])["value"].to_dict()


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    (tmp_path / "myrisk.py").write_text(EXAMPLES["myrisk.py"], "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    yield "myrisk"
    del sys.modules["myrisk"]


def test_the_manuals_regressor_meets_garch(studied):
    study = studied(parse_spec(EXAMPLES["my-volatility.toml"], "manual"), ["sklearn"])
    found, verdict = figures(study), study.runs[0].assessment.verdicts.iloc[0]
    assert verdict["estimate"] == pytest.approx(
        found["garch", "all", "qlike"] - found["mine", "all", "qlike"]
    )
    assert found["mine", "all", "rank_ic"] > 0.3


def test_the_manuals_own_label_and_measure(studied, own_module):
    spec = parse_spec(EXAMPLES["my-falls.toml"], "manual")
    study = studied(spec, [own_module])
    assert study.runs[0].assessment.verdicts.iloc[0]["days"] == figures(study)["line", "all", "days"] > 500
    too_short = spec.model_copy(update={"label": spec.label.model_copy(update={"horizon": 4})})
    with pytest.raises(SpecError, match="myrisk:worst_close"):
        studied(too_short, [own_module]).dataset.require_causal_features()


def test_every_probe_works_on_a_number_and_reads_a_loss_the_right_way_up(studied):
    probes = dict.fromkeys(["ablate", "permute", "leak", "control"], ("line",))
    study = studied(
        tiny_spec(
            label={"kind": "forward_volatility", "horizon": 5},
            study={"folds": 2, "ablations": {"history": ["volatility_21"]}, "groups": 2, **probes},
            forecasters={
                "line": {"kind": "linear"},
                "tree": {"kind": "tree", "params": {"max_depth": 1}},
                "wrong": {"kind": "trailing", "baseline": True, "features": ["total_return_5"]},
                "desk": {"kind": "submitted"},
            },
            claims={"desk": {"text": "Better", "measure": "qlike", "subject": "desk", "against": "line"}},
        )
    )
    found = figures(study)
    assert study.ranking.mean_ranks.index[-1] == "wrong"
    assert found["line", "permuted/volatility_21", "importance"] > 0
    assert found["line", "without/history", "relative_change"] > 0
    assert found["group 1", "groups", "mean_outcome"] < found["group 2", "groups", "mean_outcome"]
    assert "volatility_21" in tree_rules(study.runs[0])["tree"]
    assert "desk" not in set(study.metrics["subject"])
