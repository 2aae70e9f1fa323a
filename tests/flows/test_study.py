import html
import logging
import re
import shlex
import signal
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel
from typer.testing import CliRunner

from forwardcheck.cli import app
from forwardcheck.errors import ForwardcheckError
from forwardcheck.flows.study import study
from forwardcheck.forecasters.estimators import Logistic
from forwardcheck.specs import schema
from forwardcheck.specs.catalog import load_spec, to_toml
from forwardcheck.specs.demo import shrunk
from tests.support import exported, simulated_bars, tiny_spec, write_source

pytestmark = pytest.mark.usefixtures("prefect_server")
MANUAL = (Path(__file__).parents[2] / "docs" / "own-study.md").read_text("utf-8")
FILES = ["constants.csv", "findings.csv", "forecasts.parquet", "index.html", "metrics.csv"]


def conduct(spec, out, source="simulated:12"):
    path = out.with_suffix(".toml")
    path.write_text(to_toml(spec), "utf-8")
    study(str(path), str(out), source)
    return {file.name: file.read_bytes() for file in out.iterdir()}


def figures(out):
    return pd.read_csv(out / "metrics.csv").set_index(["subject", "scope", "metric"])["value"].to_dict()


def test_nothing_after_the_cutoff_changes_a_byte_of_the_output(tmp_path, monkeypatch):
    cutoff, bars = "2024-07-01", simulated_bars(start="2021-11-01")
    later = bars["date"] > cutoff
    scrambled = bars.copy()
    for column in ["open", "high", "low", "close", "volume"]:
        scrambled.loc[later, column] = np.random.default_rng(0).permutation(bars.loc[later, column])
    newcomer = bars[later & (bars["ticker"] == "SIM0008")].assign(ticker="NEW")
    members = pd.DataFrame({"ticker": [f"SIM000{n}" for n in range(1, 9)], "start": "2020-01-02", "end": ""})
    changed = pd.concat([members, pd.DataFrame({"ticker": ["NEW", "NEVER"], "start": "2024-07-02"})])
    changed.loc[changed["ticker"] == "SIM0005", "end"] = "2024-07-02"
    spec = tiny_spec(
        study={
            "folds": 2,
            "walk_from": date(2024, 6, 3),
            "permute": ["model"],
            "leak": ["model"],
            "groups": 2,
        },
        books={"calm": {"rule": "hold_class", "hold": "calm"}},
    )
    outputs = []
    for number, (given, listed) in enumerate(
        [(bars[~later], members), (pd.concat([scrambled, newcomer]), changed)]
    ):
        monkeypatch.setenv("FORWARDCHECK_CACHE", str(tmp_path / f"cache{number}"))
        source = write_source(tmp_path / f"source{number}", given)
        listed.to_csv(Path(source, "membership.csv"), index=False)
        outputs.append(conduct(spec, tmp_path / f"out{number}", source))
    assert [name for name in FILES if outputs[0][name] != outputs[1][name]] == []
    assert b"Simulated" not in outputs[0]["index.html"]


def test_an_interrupted_study_writes_nothing_and_resumes_without_refitting(tmp_path, monkeypatch):
    learn, sizes = Logistic.learn, []

    def fails_once(self, x, y, weights):
        sizes.append(len(y))
        if len(sizes) == 3:
            raise MemoryError
        learn(self, x, y, weights)

    monkeypatch.setattr(Logistic, "learn", fails_once)
    spec, out = tiny_spec(study={"folds": 3}), tmp_path / "out"
    with pytest.raises(MemoryError):
        conduct(spec, out)
    assert not out.exists()
    assert sorted(conduct(spec, out)) == FILES
    assert sizes[0] < sizes[1] < sizes[2]
    assert sizes[3:] == sizes[2:3]


def test_a_walk_alone_is_the_main_result_and_simulated_data_is_marked_everywhere(tmp_path):
    spec, out = shrunk(load_spec("risk-class")), tmp_path / "out"
    spec = spec.model_copy(update={"study": spec.study.model_copy(update={"walk_from": date(2024, 5, 1)})})
    page = conduct(spec, out)["index.html"].decode()
    found = figures(out)
    for key in [("forest", "macro_f1"), ("low_risk/forest/next_close", "volatility")]:
        assert found[key[0], "all", key[1]] == found[key[0], "walk", key[1]] > 0
    for part in [
        "Simulated market",
        "The rules of Decision tree",
        "K-Means groups",
        "Control:",
        "Book: Low risk",
    ]:
        assert part in page
    tables = [pd.read_csv(out / "metrics.csv"), pd.read_csv(out / "constants.csv")]
    assert all(table["simulated"].all() for table in [*tables, pd.read_parquet(out / "forecasts.parquet")])


def test_a_forecaster_without_its_extra_is_named_and_the_rest_go_on(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras", None)
    claim = {"text": "<b>Deep</b> is better", "measure": "brier", "subject": "gru", "against": "model"}
    spec = tiny_spec(
        forecasters={"gru": {"kind": "gru"}, "model": {"kind": "logistic"}},
        study={"folds": 2, "permute": ["gru"], "leak": ["gru"]},
        claims={"deep": claim},
        published=[{"sample": "theirs", "scope": "folds", "figures": {"gru": {"roc_auc": 0.777}}}],
    )
    page = conduct(spec, tmp_path / "out")["index.html"].decode()
    assert re.search("gru is left out: .*pip install", page)
    assert re.search(r'0\.7770</td>\s*<td class="number">not measured', page)
    assert "<b>Deep" not in page


@pytest.mark.parametrize(
    ("out", "message"), [("source", "holds the bars"), ("source/bars.parquet/x", "not a folder")]
)
def test_a_bad_place_for_the_output_is_refused_before_any_work(tmp_path, out, message):
    source = write_source(tmp_path / "source", simulated_bars(start="2024-09-03"))
    with pytest.raises(ForwardcheckError, match=message):
        study("stress-week", str(tmp_path / out), source)
    assert [path.name for path in Path(source).iterdir()] == ["bars.parquet"]


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and afterwards undoes what commands set for their process."""
    log, on_term = logging.getLogger("forwardcheck"), signal.getsignal(signal.SIGTERM)
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda line: CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
    signal.signal(signal.SIGTERM, on_term)
    sys.modules.pop("mylab", None)


def test_the_manuals_worked_example(terminal):
    new, studying, registering = re.findall(r"```sh\n(.*?)\n```", MANUAL, re.S)
    assert terminal(new).stdout == "my-week.toml\n"
    for name, text in re.findall(r"```(?:python|toml)\n# (\S+)\n(.*?)```", MANUAL, re.S):
        Path(name).write_text(text, "utf-8")
    spec = Path("my-week.toml")
    honest = spec.read_text("utf-8")

    spec.write_text(honest.replace("mylab:downside", "mylab:centred_volatility"), "utf-8")
    for line in (studying, registering):
        with pytest.raises(ForwardcheckError, match=re.escape(re.search(r"Error: (.*) \.\.\.", MANUAL)[1])):
            terminal(line)
    assert not list(Path().glob("my-st*/*"))

    spec.write_text(honest, "utf-8")
    page = Path(terminal(studying).stdout.strip()).read_text("utf-8")
    assert "tuned: <code>quantiles = " in page
    snippet = html.unescape(re.findall(r"<pre>(.*?)</pre>", page, re.S)[-1])
    spec.write_text(honest[: honest.index("[claims.")] + snippet, "utf-8")
    assert terminal(registering).exit_code == 0
    assert set(exported("my-store", "forecasts")["forecaster"]) == {"bayes", "trailing_logit"}
    assert exported("my-store", "verdicts")["verdict"].iloc[0] == "undecided"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "sklearn.svm:SVC"}, "no predict_proba"),
        ({"kind": "mylab:unnamed"}, "no lambda"),
        ({"kind": "tree", "features": ["mylab:typo"]}, "mylab:typo failed with AttributeError"),
    ],
)
def test_own_code_that_cannot_work_is_never_registered(terminal, entry, message):
    Path("forwardcheck.toml").write_text('modules = ["mylab", "sklearn"]')
    Path("mylab.py").write_text(
        "from sklearn import naive_bayes, pipeline, preprocessing\n"
        "def typo(panel): return panel.closes\n"
        "def unnamed():\n"
        "    steps = preprocessing.FunctionTransformer(lambda x: x), naive_bayes.GaussianNB()\n"
        "    return pipeline.make_pipeline(*steps)\n"
    )
    Path("own.toml").write_text(to_toml(tiny_spec(forecasters={"own": entry})))
    with pytest.raises(ForwardcheckError, match=message):
        terminal(
            "forwardcheck run --spec own.toml --register --source simulated:3 --store kept --until 2024-07-05"
        )
    assert not list(Path().glob("kept/*"))


def test_the_manual_describes_every_field_of_a_spec():
    described = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^(?:\| [^|]*|###.*)", MANUAL, re.M))))
    described |= set(re.findall(r"`\[+(\w+)", MANUAL))
    parts = [part for part in vars(schema).values() if isinstance(part, type) and issubclass(part, BaseModel)]
    assert {field for part in parts for field in part.model_fields} - described == set()


def test_stress_week_on_real_bars(real_data, tmp_path):
    spec = load_spec("stress-week")
    unprobed = spec.study.model_copy(update={"leak": (), "permute": ()})
    source = str(real_data / "us" / "bars" / "indices.parquet")
    conduct(spec.model_copy(update={"study": unprobed}), tmp_path / "out", source)
    found = figures(tmp_path / "out")
    assert found["boosting", "all", "days"] == 1970
    assert found["boosting", "all", "average_precision"] == pytest.approx(0.521, abs=0.01)
    assert found["trailing_vol", "all", "average_precision"] == pytest.approx(0.555, abs=0.01)
    assert found["boosting", "without/volatility_history", "average_precision"] == pytest.approx(
        0.506, abs=0.01
    )
    assert "not measured" not in (tmp_path / "out" / "index.html").read_text("utf-8")
