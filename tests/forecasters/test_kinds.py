import sys
from fractions import Fraction

import pytest

from forwardcheck import forecasters
from forwardcheck.errors import InputError, SpecError, StoreError
from forwardcheck.forecasters import storage
from forwardcheck.specs.catalog import load_spec, shipped_specs
from tests.forecasters.datasets import VOLATILITY, spec_of, unfitted


@pytest.mark.parametrize(
    ("kind", "entry", "message"),
    [
        ("lstn", {}, "lstn is not a forecaster.*lstm"),
        ("lstm", {"params": {"unit": 3}}, "params of lstm are wrong.*unit"),
        ("lstm", {"smote": True}, "smote does not apply to lstm"),
        ("hmm", {"balanced": True}, "balanced does not apply to hmm"),
        ("garch", {"winsorise": 0.01}, "winsorise does not apply to garch"),
        ("garch", {"label": VOLATILITY}, "garch cannot forecast a forward_volatility label"),
        ("tree", {"signed_log": ["obv"]}, "signed_log names obv"),
        ("tree", {"features": []}, "tree has no features"),
    ],
)
def test_a_wrong_entry_is_refused(kind, entry, message):
    with pytest.raises(SpecError, match=message):
        unfitted(spec_of(kind, **entry))


@pytest.mark.parametrize("spec", shipped_specs(), ids=lambda spec: spec.name)
def test_every_shipped_forecaster_builds(spec):
    assert all(forecasters.build(spec, entry).spec is entry for entry in spec.forecasters.values())


def test_without_keras_the_networks_are_named_with_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "keras", None)
    remedy = 'needs the deep extra: pip install ".[deep]"'
    assert forecasters.left_out(load_spec("crash-dhaka")) == {"lstm": remedy, "gru": remedy}


def test_a_stored_model_holding_an_unlisted_type_is_refused():
    data = storage.dump({"learned": {"share_": Fraction(1, 3)}})
    with pytest.raises(StoreError, match=r'fractions\.Fraction.*modules = \["fractions"\]'):
        storage.load(data)
    assert storage.load(data, ["fractions"]) == {"learned": {"share_": Fraction(1, 3)}}


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("Library not loaded: @rpath/libomp.dylib", InputError, "On macOS run `brew install libomp`"),
        ("another fault", ValueError, "another fault"),
    ],
)
def test_xgboost_without_openmp_gives_the_remedy(fault, error, message, tmp_path, monkeypatch):
    (tmp_path / "xgboost.py").write_text(f"raise ValueError({fault!r})")
    monkeypatch.syspath_prepend(tmp_path)
    for module in ("xgboost", "forwardcheck.forecasters.forest"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(error, match=message):
        forecasters.kind_of("forest")
