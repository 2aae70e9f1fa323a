"""A seeded market for demos, tests and benchmarks. Nothing learned from it says anything about real ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forwardcheck.market.calendar import Calendar
from forwardcheck.market.compact import AT_A_TIME
from forwardcheck.market.sources.base import PRICES, Listing, Request
from forwardcheck.market.sources.histories import OVERLAP

FIRST_DAY = pd.Timestamp("2013-11-01")
INDICES = {"SPY": 1.0, "^NDX": 1.2}  # each with its loading on the common factor
SPLIT = "SIM0001", pd.Timestamp("2024-08-15")
HALT = "SIM0002", pd.Timestamp("2024-09-03"), pd.Timestamp("2024-09-30")
DELISTING = "SIM0003", pd.Timestamp("2024-10-15")
BAD_TICK = "SIM0004", pd.Timestamp("2024-11-12")
SECTORS = ("Energy", "Financials", "Health Care", "Technology", "Utilities")


@dataclass(frozen=True)
class SimulatedSource:
    """Clustered volatility, a common factor and jumps, with a split, halt, delisting and bad tick planted."""

    tickers: int = 50
    seed: int = 0
    kind: str = "simulated"

    @property
    def _stocks(self) -> list[str]:
        return [f"SIM{number:04}" for number in range(1, self.tickers + 1)]

    def listing(self) -> Listing:
        names = pd.DataFrame({"ticker": self._stocks})
        end = pd.Series(DELISTING[1], names.index).where(names["ticker"] == DELISTING[0])
        return Listing(
            membership=names.assign(start=FIRST_DAY, end=end),
            sectors=names.assign(sector=np.resize(SECTORS, len(names)), instrument_type="equity"),
        )

    def bars(self, request: Request) -> pd.DataFrame:
        """Like a service, it begins shortly before a ticker's last stored day."""
        days = Calendar("XNYS").sessions([FIRST_DAY], max(request.end, FIRST_DAY))
        names = pd.Index([*INDICES, *self._stocks], dtype="str")
        first = pd.Series(request.stored, dtype="datetime64[us]").reindex(names).fillna(FIRST_DAY) - OVERLAP
        wanted = (days.to_numpy()[:, None] >= first.to_numpy()) & (days <= request.end)[:, None]
        pieces: dict[str, list[np.ndarray]] = {column: [] for column in [*PRICES, "volume"]}
        for span, drawn in self._draw(len(days), len(names)):
            frames = {column: pd.DataFrame(v, days[span], names, copy=False) for column, v in drawn.items()}
            _plant_defects(frames)
            wanted[span] &= frames["close"].notna().to_numpy()
            for column, frame in frames.items():
                pieces[column].append(frame.to_numpy()[wanted[span]])
        day, name = np.nonzero(wanted)
        columns = {column: np.concatenate(pieces.pop(column)) for column in list(pieces)}
        return pd.DataFrame({"date": days[day], "ticker": names[name], **columns}, copy=False)

    def _draw(self, days: int, names: int) -> Iterator[tuple[slice, dict[str, np.ndarray]]]:
        # A stream for each quantity, drawn day by day, so that a longer history extends a shorter one.
        traits, shocks, jumps, sizes, gaps, highs, lows, volumes = np.random.default_rng(self.seed).spawn(8)
        stock = np.arange(names) >= len(INDICES)
        loading = np.r_[list(INDICES.values()), traits.uniform(0.4, 1.5, names - len(INDICES))]
        own_size = np.where(stock, traits.uniform(0.006, 0.02, names), 0.002)
        first_close, usual_volume = traits.uniform(20, 200, names), traits.lognormal(14, 0.7, names)
        variance, level = np.ones(names + 1), np.zeros((1, names))

        step = AT_A_TIME // names
        for start in range(0, days, step):
            shape = min(step, days - start), names
            noise = shocks.standard_t(6, (shape[0], names + 1)).clip(-7, 7) / np.sqrt(1.5)
            scale = np.empty_like(noise)
            for day, shock in enumerate(noise):  # GJR-GARCH(1,1) of unit long-run variance
                scale[day] = np.sqrt(variance)
                reaction = (0.04 + 0.08 * (shock < 0)) * shock**2
                variance = np.minimum(0.02 + variance * (0.9 + reaction), 16)
            common, own = 0.009 * loading * scale[:, :1], own_size * scale[:, 1:]
            jump = stock * (jumps.random(shape) < 0.004) * sizes.normal(-0.01, 0.05, shape)
            move = 0.0004 + common * noise[:, :1] + own * noise[:, 1:] + jump
            deviation = np.hypot(common, own)

            level = np.vstack([level[-1], move]).cumsum(axis=0)[1:]
            close = first_close * np.exp(level)
            open_ = close * np.exp(-0.7 * move + 0.3 * deviation * gaps.standard_normal(shape))
            activity = (0.6 + 0.5 * np.abs(move) / deviation) * volumes.lognormal(0, 0.2, shape)
            bars = {
                "open": open_,
                "high": np.maximum(open_, close) * np.exp(deviation * highs.rayleigh(0.3, shape)),
                "low": np.minimum(open_, close) * np.exp(-deviation * lows.rayleigh(0.3, shape)),
                "close": close,
                "volume": np.round(usual_volume * activity),
            }
            yield slice(start, start + step), bars


def _plant_defects(frames: dict[str, pd.DataFrame]) -> None:
    def scale(columns: list[str], ticker: str, days: slice, factor: float) -> None:
        for column in columns:
            if ticker in frames[column]:
                frames[column].loc[days, ticker] *= factor

    scale(PRICES, SPLIT[0], slice(SPLIT[1], None), 0.5)
    scale(["volume"], SPLIT[0], slice(SPLIT[1], None), 2)
    scale(["close"], HALT[0], slice(*HALT[1:]), np.nan)
    scale(["close"], DELISTING[0], slice(DELISTING[1], None), np.nan)
    scale(PRICES, BAD_TICK[0], slice(BAD_TICK[1], BAD_TICK[1]), 100)
