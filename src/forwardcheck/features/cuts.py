"""Where to cut a panel, and what to put after the cut, so that a look ahead shows soonest."""

from collections.abc import Iterator
from dataclasses import replace

import bottleneck
import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers
from forwardcheck.market.panel import YEAR, Panel

SHOCK = 5.0  # a price's rise or fall, as a multiple: beyond any threshold that a flag may have


def telling_days(values: Floats, panel: Panel) -> Integers:
    """The numbers of all days but the last, those most likely to show a leak in `values` first.

    They take turns from several rankings: days with rare values, the eves of rare events, and days at random.
    """
    days = len(values) - 1
    centre = np.nan_to_num(bottleneck.nanmedian(values, axis=0))
    of_the_day = [*_extremes(values - centre), *_extremes(values - np.roll(values, 1, axis=0))]
    of_the_morrow = [each for frame in _events(panel) for each in _extremes(frame.to_numpy(float))]
    chance = np.random.default_rng(0).random((4, days))
    scores = [*(each[:-1] for each in of_the_day), *chance, *(each[1:] for each in of_the_morrow)]
    # Chance breaks ties, or a flag's days would all come from the start of the history.
    rankings = np.column_stack([np.lexsort((chance[0], -score)) for score in scores])
    return np.asarray(pd.unique(rankings.ravel()))


def _extremes(values: Floats) -> Iterator[Floats]:
    """By day: the highest value, minus the lowest, and the number of gaps that open or close."""
    for signed in (values, -values):
        yield np.nan_to_num(bottleneck.nanmax(signed, axis=1), nan=-np.inf)
    missing = np.isnan(values)
    yield (missing != np.roll(missing, 1, axis=0)).sum(axis=1).astype(float)


def _events(panel: Panel) -> Iterator[pd.DataFrame]:
    yield panel.returns
    yield panel.returns.where(panel.universe)
    yield panel.open / panel.close.shift()
    yield panel.high / panel.low
    yield panel.volume / panel.volume.shift()
    for frame in (panel.member, panel.universe, panel.payout.notna()):
        yield frame.astype(float).diff()
    for series in panel.series.values():
        yield series
        yield series.diff()


def other_futures(panel: Panel, cut: int) -> Iterator[Panel]:
    """The same days up to number `cut`, and then events that the real bars may never have had."""
    stub = panel.until(panel.days[min(cut + YEAR, len(panel.days) - 1)])
    later = np.broadcast_to(np.arange(len(stub.days))[:, None] > cut, stub.close.shape)
    by_name = SHOCK ** np.random.default_rng(cut).uniform(-1, 1, len(stub.tickers))
    for factor in (1 / SHOCK, SHOCK, by_name):
        yield _shocked(stub, np.where(later, factor, 1.0))
    delisted = _shocked(stub, np.where(later, np.nan, 1.0))
    yield replace(
        delisted,
        member=stub.member & ~later,
        universe=stub.universe & ~later,
        payout=stub.payout.mask(later, 0.0),
    )


def _shocked(panel: Panel, scale: Floats) -> Panel:
    """Every level is multiplied by `scale`, and each day's range widens with it."""
    widening = np.maximum(scale, 1 / scale) ** 0.25
    levels = ("open", "close", "traded_close", "volume", "dollar_volume")
    jump = scale / np.vstack([scale[:1], scale[:-1]])
    return replace(
        panel,
        **{name: getattr(panel, name) * scale for name in levels},
        high=panel.high * scale * widening,
        low=panel.low * scale / widening,
        returns=panel.returns.where(jump == 1, (1 + panel.returns) * jump - 1),
        series={name: values * scale + (scale - 1) for name, values in panel.series.items()},
    )


def sample_of_names(panel: Panel, count: int) -> Panel:
    """Those longest in the universe, and the benchmark."""
    return panel.only(list((panel.universe & panel.tradable).sum().nlargest(count).index))


def without_later_listings(panel: Panel, cut: int) -> Panel:
    """The panel that a run on day number `cut` had: it knew no name whose first bar came later."""
    known = panel.until(panel.days[cut])
    later = panel.tradable.any() & ~known.tradable.any()
    return known.only(list(panel.tickers[~later]))
