"""What is measured of each day as a whole. What is wrong for most names is a fault of the delivery."""

import numpy as np
import pandas as pd

from forwardcheck.arrays import Floats, Integers
from forwardcheck.expectations.attendance import Attendance
from forwardcheck.expectations.traded import MONTH, Traded
from forwardcheck.market.findings import RECENT

SIGNS = ["malformed", "displaced", "unmoved", "unposted", "replayed", "swollen", "thin"]


class Days:
    def __init__(self, attendance: Attendance) -> None:
        self.attendance, self.history = attendance, attendance.history
        chunks = self.history.chunks(self.history.traded & attendance.watched)
        self._sums = Traded(self.history, np.empty(0, int)).sums()
        for at in chunks:
            self._sums += Traded(self.history, at).sums()

    def evidence(self) -> pd.DataFrame:
        history, sums = self.history, self._sums
        traded = sums["traded"].to_numpy()
        absent = np.bincount(self.attendance.absent(history.traded, RECENT)[1], minlength=len(history.days))
        repeated = np.flatnonzero(history.repeats & history.traded)
        with_range = repeated[history.column("high", repeated) > history.column("low", repeated)]
        counts = {**sums[SIGNS], "rescaled": np.maximum(sums["scaled_up"], sums["scaled_down"])}
        unmoved_share = counts["unmoved"] / traded.clip(1)
        return pd.DataFrame(
            {
                "date": history.days,
                "ticker": "",
                "priced": history.per_day(history.priced),
                "traded": traded,
                "absent": absent,
                "traded_share": traded / (traded + absent),
                "quoted_share": self._quoted() / (traded + absent),
                "unclosed_share": self._unclosed() / (traded + absent),
                "repeated": history.per_day(repeated),
                "repeated_with_range": history.per_day(with_range),
                "repeated_share": history.per_day(repeated) / history.per_day(history.traded).clip(1),
                **counts,
                **{f"{name}_share": count / traded.clip(1) for name, count in counts.items()},
                "usually_unmoved": unmoved_share.shift().rolling(MONTH).median().fillna(1.0),
                **self._required(),
            }
        )

    @property
    def market_volume(self) -> Floats:
        """By day, the typical name's volume over its usual one. NaN in a market too small to have one."""
        names = self._sums["with_ratio"]
        return np.where(names >= 2 * RECENT, np.exp(self._sums["log_ratio"] / names), np.nan)

    def _quoted(self) -> Integers:
        """A bar with a range did trade, even if its volume was lost."""
        history = self.history
        quoted = history.traded.copy()
        silent = np.flatnonzero(history.priced & ~history.traded)
        quoted[silent] = history.column("high", silent) > history.column("low", silent)
        return history.per_day(quoted & self.attendance.watched)

    def _unclosed(self) -> Integers:
        unpriced = np.flatnonzero(~self.history.priced & self.attendance.watched)
        return self.history.per_day(unpriced[self.history.unclosed(unpriced)])

    def _required(self) -> dict[str, object]:
        history = self.history
        lacking: list[list[str]] = [[] for _ in history.days]
        for ticker in history.required:
            priced = history.per_day(history.priced & (history.name == history.tickers.get_loc(ticker)))
            for day in np.flatnonzero(priced == 0):
                lacking[day].append(ticker)
        return {"required_absent": list(map(len, lacking)), "required_names": list(map(", ".join, lacking))}
