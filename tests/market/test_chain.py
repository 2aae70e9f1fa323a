import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forwardcheck.market.chain import chain
from forwardcheck.market.sources.base import PRICES
from forwardcheck.market.sources.layouts import read_bars
from forwardcheck.market.stored import no_bars

DAYS = pd.bdate_range("2020-01-01", periods=1000).as_unit("us")


def bars(closes, first=0, ticker="AAA", volume=1000.0, **more):
    closes = np.asarray(closes, float)
    table = {"date": DAYS[first : first + len(closes)], "ticker": ticker, **dict.fromkeys(PRICES, closes)}
    return pd.DataFrame(table | {"volume": volume} | more)


def store(*pulls):
    stored = no_bars()
    for pull in pulls:
        both = pd.concat([stored, chain(stored, pull).rows])
        stored = both.drop_duplicates(["ticker", "date"], keep="last").sort_values(
            ["ticker", "date"], ignore_index=True
        )
    return stored


def test_a_split_rescales_the_vendor_and_not_the_store():
    chained = chain(store(bars([100])), bars([50, 50], volume=2000))
    assert chained.rows[["date", "close", "volume"]].to_numpy().tolist() == [[DAYS[1], 100, 1000]]
    assert chained.revisions.empty


def test_a_dividend_is_earned_though_the_vendor_takes_it_out_of_the_past():
    stored = store(bars([22.5], adj_close=22.5), bars([22.5, 22.24], adj_close=[22.28, 22.24]))
    assert stored["close"][0] == 22.5
    assert stored["close"].pct_change()[1] == pytest.approx(-0.0018, abs=5e-5)
    assert stored["dollar_volume"].tolist() == [22_500, 22_240]


def test_float_noise_stores_nothing():
    chained = chain(store(bars([70, 71.696625])), bars([70, 71.696655]))
    assert chained.rows.empty and chained.revisions.empty


@pytest.mark.parametrize(
    "pull",
    [
        bars([]),
        bars([10], first=999),
        bars([np.nan] * 3, first=997, volume=np.nan),
        bars([10] * 3, first=997, volume=0.0),
    ],
)
def test_history_outlives_the_vendors_copy(pull):
    chained = chain(store(bars([10] * 1000)), pull)
    assert chained.rows.empty and chained.revisions.empty


def test_a_pending_bar_is_filled_without_a_revision():
    chained = chain(store(bars([10, np.nan])), bars([5, 5.5]))
    assert chained.rows["close"].tolist() == [11]
    assert chained.revisions.empty


@pytest.mark.parametrize("at", [0, 1, 5])
def test_one_corrected_bar_is_all_that_is_stored_even_under_a_rescale(at):
    closes = np.full(7, 50.0)
    closes[at] = 55
    chained = chain(store(bars([100] * 7)), bars(closes))
    assert chained.rows[["date", "close"]].to_numpy().tolist() == [[DAYS[at], 110]]
    assert chained.revisions["date"].tolist() == [DAYS[at], DAYS[at + 1]]
    assert chained.revisions["value"].tolist() == pytest.approx([0.1, 100 / 110 - 1])


def test_a_late_dividend_revises_one_return_also_where_the_pull_has_holes_or_ends_early():
    before, pull = bars([100] * 10), bars([99] * 3 + [100] * 5).drop(index=5)
    assert chain(store(before), pull).revisions["date"].tolist() == [DAYS[3]]
    assert store(before, pull)["close"].tolist() == pytest.approx([100] * 3 + [100 / 0.99] * 7)


def test_a_corrected_volume_is_stored_and_is_neither_a_rescale_nor_a_finding():
    chained = chain(store(bars([10], volume=400)), bars([10, 10]))
    assert chained.rows["volume"].tolist() == [1000, 1000]
    assert chained.revisions.empty


def test_without_overlap_the_return_across_the_seam_is_set_aside():
    chained = chain(store(bars([100, 100])), pd.concat([bars([50, 51], first=2), bars([7], ticker="NEW")]))
    assert len(chained.rows) == 3
    assert chained.revisions[["date", "ticker", "action", "scope", "value"]].to_numpy().tolist() == [
        [DAYS[2], "AAA", "quarantine", "return", -0.5]
    ]


def test_only_differing_duplicates_are_counted_whatever_their_order():
    pull = pd.concat([bars([10, 10, 10]), bars([10, 12, np.nan])])
    assert store(pull)[["close", "copies"]].to_numpy().tolist() == [[10, 1], [10, 2], [10, 1]]
    pd.testing.assert_frame_equal(store(pull), store(pull[::-1]))
    assert chain(store(pull), bars([10, 10, 10])).rows["copies"].tolist() == [1]


def test_defects_reach_validation():
    stored = store(bars([0, 10, 10], adj_close=[5, -1, np.nan]))
    np.testing.assert_equal(stored["close"].tolist(), [0, -1, np.nan])


@given(
    seed=st.integers(0, 999),
    scales=st.lists(st.floats(0.01, 100), min_size=1, max_size=5),
    exact=st.booleans(),
)
def test_pulls_on_any_bases_give_the_returns_of_one_long_pull(seed, scales, exact):
    random = np.random.default_rng(seed)
    closes = {ticker: 50 * random.lognormal(0, 0.05, 40).cumprod() for ticker in ("AAA", "BBB")}

    def pull(first, stop, scale):
        parts = [bars(path[first:stop] * scale, first, name, 1e6 / scale) for name, path in closes.items()]
        return pd.concat(parts).sample(frac=1, random_state=seed)

    pulls = [pull(0, 6, 1)]
    for step, scale in enumerate(scales, 1):
        pulls.append(pull(6 * step - random.integers(1, 7), 6 * step + 6, 1 if exact else scale))
        chained = chain(store(*pulls[:-1]), pulls[-1])
        assert len(chained.rows) == 12 and chained.revisions.empty
    columns = [*PRICES, "volume"]
    whole = store(pull(0, 6 * len(pulls), 1))
    np.testing.assert_allclose(store(*pulls)[columns], whole[columns], rtol=0 if exact else 1e-3)
    np.testing.assert_allclose(store(*pulls)["close"], whole["close"], rtol=1e-5)
    assert chain(store(*pulls), pulls[-1]).rows.empty


def test_real_vintages_differ_only_in_the_unfinished_bar(real_data):
    earlier, later = (read_bars([path]) for path in sorted((real_data / "us/vintages").iterdir()))
    revisions = chain(store(earlier), later).revisions
    assert revisions["date"].tolist() == [pd.Timestamp("2023-09-21")] * 5
    chained, fresh = (
        table.groupby("ticker")["close"].pct_change() for table in (store(earlier, later), store(later))
    )
    np.testing.assert_allclose(chained, fresh, atol=1e-5)
