import numpy as np

from forwardcheck.pipeline.studying import checked_input
from forwardcheck.specs.catalog import load_spec
from tests.support import market_of, simulated_bars

JOINING = """
name = "desk"
joins = "stress-week"
cutoff = 2024-07-01
features = ["volatility_5", "volatility_63"]
forecasters.desk = { kind = "logistic" }
claims.rule = { text = "Beats the rule", measure = "brier", subject = "desk", against = "trailing_logit" }
claims.model = { text = "Beats boosting", measure = "brier", subject = "desk", against = "boosting" }
study.folds = 2
"""


def test_a_joining_spec_is_studied_beside_the_hosts_forecasters_that_it_names(tmp_path, studied):
    (tmp_path / "desk.toml").write_text(JOINING)
    _, spec = checked_input(str(tmp_path / "desk.toml"), None, "simulated")
    ours = studied(spec, market=market_of(simulated_bars(2, start="2014-11-03", end="2024-07-01")))
    assert set(ours.forecasts["forecaster"]) == {"desk", "boosting", "trailing_logit"}
    assert list(ours.constants["claim"]) == ["rule", "model"]
    assert (ours.constants["variance"] > 0).all()
    assert np.isfinite(ours.constants["skewness"]).all()
    assert "variance" in ours.claims_toml

    run = ours.runs[0]
    read = {name: run.model(name, run.folds[-1]).forecaster.features for name in ("desk", "boosting")}
    assert read == {"desk": ("volatility_5", "volatility_63"), "boosting": load_spec("stress-week").features}
