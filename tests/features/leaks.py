"""Features and labels as users write them: quiet leaks, and honest ones that look like leaks."""

import numpy as np
import pandas as pd
from scipy import ndimage, signal


def _like(panel, values):
    return pd.DataFrame(np.broadcast_to(values, panel.close.shape), panel.days, panel.tickers)


def _volatility(panel):
    return panel.returns.rolling(21, min_periods=5).std()


def _by(frame, period, statistic):
    return frame.groupby(frame.index.to_period(period)).transform(statistic)


def _remembering():
    seen = []

    def feature(panel):
        seen.append(panel.returns.shift(-1))
        return max(seen, key=len).reindex_like(panel.close)

    return feature


LEAKS = {
    "tomorrow": lambda p: p.returns.shift(-1),
    "rare_flag": lambda p: (p.returns.shift(-1) < -0.02).astype(float),
    "flag_that_never_fired": lambda p: (p.returns.shift(-1) < -0.6).astype(float),
    "flag_within_a_number": lambda p: _volatility(p) * (1 + 1e-3 * (p.returns.shift(-1).abs() > 0.035)),
    "flag_of_a_narrow_band": lambda p: _volatility(p) + ((p.returns.shift(-1) - 0.021).abs() < 1e-3),
    "gap_before_a_fall": lambda p: _volatility(p).mask(p.returns.shift(-1) < -0.035),
    "crash_within_a_month": lambda p: (p.returns[::-1].rolling(21).min()[::-1] < -0.04).astype(float),
    "volume_spike_ahead": lambda p: (p.volume.shift(-2) > 4 * p.volume).astype(float),
    "gap_at_the_next_open": lambda p: (p.open.shift(-1) < 0.97 * p.close).astype(float),
    "one_quarter_only": lambda p: (
        p.returns.shift(-1).mul(p.days.to_period("Q") == "2023Q2", axis=0).fillna(0)
    ),
    "about_to_stop_trading": lambda p: p.close.isna().shift(-1, fill_value=False).astype(float),
    "about_to_leave_the_index": lambda p: (p.member & ~p.member.shift(-5, fill_value=True)).astype(float),
    "centred": lambda p: p.close.rolling(5, center=True, min_periods=1).mean() / p.close,
    "two_sided_filter": lambda p: _like(p, ndimage.gaussian_filter1d(p.returns.fillna(0), 1, axis=0)),
    "standardised": lambda p: (p.returns - p.returns.mean()) / p.returns.std(),
    "ranked_over_time": lambda p: p.volume.rank(pct=True),
    "winsorised": lambda p: p.returns.clip(p.returns.quantile(0.001), p.returns.quantile(0.999), axis=1),
    "above_its_own_percentile": lambda p: (p.volume > p.volume.quantile(0.99)).astype(float),
    "share_of_the_highest": lambda p: p.close / p.close.max(),
    "gaps_take_the_mean": lambda p: _volatility(p).fillna(_volatility(p).mean()),
    "filled_backward": lambda p: _volatility(p).bfill(),
    "the_months_own_mean": lambda p: _by(p.returns, "M", "mean"),
    "last_day_of_the_month": lambda p: _like(p, ~p.days.to_period("M").duplicated("last")[:, None]),
    "scaled_by_the_last_close": lambda p: p.close / p.close.ffill().iloc[-1],
    "scaled_by_a_later_date": lambda p: p.close / p.close.loc["2023-12-29"],
    "length_of_the_sample": lambda p: _like(p, np.linspace(0, 1, len(p.days))[:, None]),
    "counts_names_not_yet_listed": lambda p: _like(p, (p.returns > 0).mean(axis=1).to_numpy()[:, None]),
    "remembers_the_longest_panel": _remembering(),
}

HONEST = {
    "rare_flag": lambda p: (p.returns < -0.04).astype(float),
    "expanding_score": lambda p: (p.returns - p.returns.expanding().mean()) / p.returns.expanding().std(),
    "ranked_across_names": lambda p: p.returns.where(p.universe).rank(axis=1, pct=True),
    "against_one_name": lambda p: p.returns.rolling(20).corr(p.returns["SIM0001"]),
    "month_so_far": lambda p: _by(p.returns, "M", "cumsum"),
    "rounded_by_length": lambda p: _like(
        p, signal.fftconvolve(p.returns.fillna(0), np.ones((5, 1)))[: len(p.days)]
    ),
    "fails_on_a_short_history": lambda p: (p.close / p.close.iloc[59]).iloc[59:].reindex(p.days),
}

SERIES_LEAKS = {
    "tomorrows_series": lambda p: p.series["fear"].shift(-1),
    "series_never_so_high": lambda p: (p.series["fear"].shift(-3) > 60).astype(float),
    "series_interpolated": lambda p: p.series["weekly"].interpolate(),
    "series_standardised": lambda p: p.series["fear"] / p.series["fear"].mean(),
    "next_report": lambda p: p.series["weekly"].shift(-1).notna().astype(float),
}
HONEST["series_carried"] = lambda p: p.series["weekly"].ffill() / p.series["fear"].rolling(5).mean()

globals().update({f"leak_{name}": function for name, function in (LEAKS | SERIES_LEAKS).items()})
globals().update({f"honest_{name}": function for name, function in HONEST.items()})


def unseeded(panel):
    return _like(panel, np.random.default_rng().random(panel.close.shape))


def overwrites_the_panel(panel):
    panel.returns.iloc[:] = panel.returns.shift(-1)
    return panel.close


def week_ahead(panel):
    return panel.close.shift(-5) / panel.close - 1


def week_ahead_over_its_median(panel):
    return week_ahead(panel) - week_ahead(panel).median()


def week_ahead_unless_it_rebounds(panel):
    return week_ahead(panel).mask(panel.returns.shift(-6) > 0.04, 0.0)
