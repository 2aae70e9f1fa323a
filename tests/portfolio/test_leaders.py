import pytest
from scipy.stats import binomtest, norm

from forwardcheck.portfolio.leaders import Hits, leader
from tests.support import tiny_spec


def test_the_bound_is_wilson_s():
    theirs = binomtest(30, 200).proportion_ci(2 * norm.cdf(2) - 1, method="wilson")
    assert Hits(200, 0.15).at_least == pytest.approx(theirs.low)


@pytest.mark.parametrize(
    ("model", "rule", "leads"),
    [
        (Hits(900, 0.20), Hits(900, 0.25), "rule"),
        (Hits(900, 0.25), Hits(3, 2 / 3), "model"),
        (Hits(), Hits(), "model"),
    ],
)
def test_a_rule_can_lead_but_not_by_a_few_lucky_calls(model, rule, leads):
    assert leader(tiny_spec(), {"rule": rule, "model": model}) == leads
