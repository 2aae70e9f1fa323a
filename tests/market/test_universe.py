import pandas as pd
import pytest

from forwardcheck.errors import SpecError
from forwardcheck.market.sources.base import Listing
from forwardcheck.market.universe import choose_universes, universe_mask
from forwardcheck.specs.schema import UniverseSpec
from tests.support import market_of

DAYS = pd.bdate_range("2022-06-01", "2024-03-28")
TOP_TWO = UniverseSpec(top=2)


def market(**listing):
    volumes = {"A": 400, "B": 300, "C": 200, "D": 100}
    frames = [
        pd.DataFrame({"date": DAYS, "ticker": name, "volume": volume}) for name, volume in volumes.items()
    ]
    bars = pd.concat(frames).assign(open=10.0, high=10.0, low=10.0, close=10.0)
    return market_of(bars, listing=Listing(**listing))


def members(**periods):
    rows = [(name, *map(pd.Timestamp, periods.get(name, ("2000-01-01", None)))) for name in "ABCD"]
    return pd.DataFrame(rows, columns=["ticker", "start", "end"])


def chosen(market, known=None):
    table = choose_universes(TOP_TWO, market.days, market.panel_over, market.listing, known)
    return table.groupby("year")["ticker"].sum().to_dict()


def test_a_year_is_chosen_from_the_members_of_the_day_before():
    assert chosen(market(membership=members(A=("2023-01-03", None)))) == {2023: "BC", 2024: "AB"}


def test_caps_rank_when_recent_and_a_name_without_one_keeps_its_volume_rank():
    caps = pd.DataFrame(
        [
            ("2022-12-15", "D", 9e9),
            ("2022-12-15", "C", 5e9),
            ("2022-12-15", "B", 1e9),
            ("2023-01-03", "B", 99e9),
        ],
        columns=["date", "ticker", "market_cap"],
    ).astype({"date": "datetime64[us]"})
    assert chosen(market(market_caps=caps)) == {2023: "AD", 2024: "AB"}


def test_a_stored_year_is_not_rewritten():
    known = pd.DataFrame({"year": 2023, "ticker": ["C", "D"], "rank": [1, 2], "ranking": "dollar volume"})
    assert chosen(market(), known) == {2023: "CD", 2024: "AB"}


def test_a_name_leaves_when_its_membership_ends_and_nobody_replaces_it():
    leaving = market(membership=members(A=("2000-01-01", "2023-06-01")))
    panel = leaving.panel(None)
    universes = choose_universes(TOP_TWO, panel.days, leaving.panel_over, leaving.listing, None)
    mask = universe_mask(TOP_TWO, panel, leaving.listing, universes)
    held = mask.dot(mask.columns)
    assert held[["2022-12-30", "2023-05-31", "2023-06-01", "2024-01-02"]].tolist() == ["", "AB", "B", "BC"]


def test_the_instrument_filter_needs_types_and_obeys_them():
    spec, panel = UniverseSpec(instrument_type="equity"), market().panel(None)
    types = pd.DataFrame({"ticker": ["A", "B"], "instrument_type": ["Equity", "bond"]})
    assert universe_mask(spec, panel, Listing(sectors=types), None).any().tolist() == [
        True,
        False,
        False,
        False,
    ]
    with pytest.raises(SpecError, match=r"instruments\.csv"):
        universe_mask(spec, panel, Listing(), None)
