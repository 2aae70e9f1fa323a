import re
import tomllib

import pytest
import tomli_w

from forwardcheck.errors import SpecError
from forwardcheck.specs.catalog import SHIPPED, derived, load_spec, parse_spec, spec_text, to_toml


def reversed_keys(table):
    return {key: reversed_keys(table[key]) for key in reversed(table)} if isinstance(table, dict) else table


@pytest.mark.parametrize("name", SHIPPED)
def test_identity_ignores_comments_key_order_and_spelt_out_defaults(name):
    spec, text = load_spec(name), spec_text(name)
    spellings = [
        f"# a remark\n{text}",
        tomli_w.dumps(reversed_keys(tomllib.loads(text))),
        tomli_w.dumps(spec.model_dump(exclude_none=True)),
        to_toml(spec),
    ]
    assert {parse_spec(spelling, name).hash for spelling in spellings} == {spec.hash}
    assert spec.name == name


@pytest.mark.parametrize(
    ("old", "new"), [("depth = 8", "depth = 9"), ('"drawdown_63", ', ""), ("top = 500", "top = 499")]
)
def test_any_change_of_substance_changes_the_identity(old, new):
    assert parse_spec(spec_text("risk-class").replace(old, new), "x").hash != load_spec("risk-class").hash


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("top = 500", "tops = 500", "universe.tops: Extra inputs"),
        ("top = 500", "top = ", "line"),
        ('hold = "low"', 'hold = "lowest"', "books.low_risk must name one of the classes low, medium, high"),
        ('against = "trailing_21"', 'against = "nobody"', "nobody"),
        ('name = "risk-class"', 'name = "../x"', "name: String should match"),
        ('name = "risk-class"', 'name = "x"\nparent = "risk-class"', "needs a reason"),
    ],
)
def test_a_faulty_spec_names_its_file_and_fault(old, new, message):
    with pytest.raises(SpecError, match=rf"^mine\.toml: .*{re.escape(message)}"):
        parse_spec(spec_text("risk-class").replace(old, new), "mine.toml")


def test_a_copy_does_not_inherit_what_was_measured_for_its_parent():
    copy = derived(load_spec("crash-overlay"), "mine")
    assert (copy.parent, copy.published) == ("crash-overlay", ())
    assert copy.claims and not any(claim.variance or claim.published for claim in copy.claims.values())
