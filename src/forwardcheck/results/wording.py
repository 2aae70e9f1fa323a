"""How numbers, names and metrics are written for readers."""

import math
from typing import NamedTuple

MISSING = "\N{EN DASH}"
NAMES = {
    "average_precision": "PR-AUC",
    "roc_auc": "ROC-AUC",
    "ece": "ECE",
    "macro_f1": "Macro-F1",
    "cagr": "CAGR",
    "cvar": "Daily CVaR",
    "max_drawdown": "Drawdown",
    "turnover": "Daily turnover",
    "break_even_bps": "Break-even cost (bp)",
    "break_even_matched_bps": "Break-even cost against matched (bp)",
    "recall_at_5pct_false_positives": "Recall at 5% false positives",
    "brier_all_classes": "Brier, all classes",
    "probabilistic_sharpe": "Probabilistic Sharpe",
    "gross_probabilistic_sharpe": "Gross probabilistic Sharpe",
    "gross_cvar": "Gross daily CVaR",
    "gross_sharpe": "Gross Sharpe",
    "gross_sortino": "Gross Sortino",
    "gross_calmar": "Gross Calmar",
    "gross_max_drawdown": "Gross drawdown",
    "gross_cagr": "Gross CAGR",
    "stressed_total_return": "Total return had assumed exits lost 30%",
    "top_decile_volatility": "Volatility after the top decile",
    "other_volatility": "Volatility after the rest",
    "friedman_chi_square": "Friedman chi-square",
    "pairs_apart_nemenyi": "Pairs that Nemenyi tells apart",
    "pairs_apart_wilcoxon": "Pairs that Wilcoxon-Holm tells apart",
    "least_attainable_holm_p": "Least attainable Holm p",
    "place": "Place by importance",
    "mcnemar_p": "McNemar p",
    "qlike": "QLIKE",
    "rank_ic": "Rank IC",
    "pinball": "Pinball loss (bp)",
    "basel_green": "Names in Basel's green",
    "basel_yellow": "Names in yellow",
    "basel_red": "Names in red",
}
# By a metric's first or last word.
COUNTS = ("rows", "days", "pending", "unresolved", "fills", "names", "pairs", "place", "alerts", "assumed")
PERCENTS = ("return", "cagr", "volatility", "drawdown", "cvar", "exposure", "share", "coverage", "change")
SMALL_PERCENTS = ("cost", "turnover")
RATIOS = ("sharpe", "sortino", "calmar", "beta", "lift")
PATTERNS = {
    "return_over_matched": ".1%",
    "breach_rate": ".2%",
    "squared_error": "#.3g",
    **dict.fromkeys(["basel_green", "basel_yellow", "basel_red"], ".1%"),
}
BASIS_POINTS = 10_000


class Unit(NamedTuple):
    """How one measure of a claim is written: each side's value, and the gap between them."""

    name: str
    pattern: str
    scale: float = 1
    suffix: str = ""  # of a gap
    sign: str = ""  # of a value

    def value(self, amount: float | None) -> str:
        if amount is None or not math.isfinite(amount):
            return MISSING
        return number(amount * self.scale, self.pattern) + self.sign

    def gap(self, amount: float | None) -> str:
        return MISSING if amount is None else number(amount * self.scale, "+" + self.pattern)


UNITS = {
    "top_hits": Unit("hit rate", ".1f", 100, " points", "%"),
    "accuracy": Unit("accuracy", ".1f", 100, " points", "%"),
    "brier": Unit("Brier score", ".4f"),
    "average_precision": Unit("PR-AUC", ".3f"),
    "return": Unit("yearly return", ".1f", 100, " points", "%"),
    "variance": Unit("volatility", ".2f", 100, " points", "%"),
    "qlike": Unit("QLIKE", ".3f"),
    "rank_ic": Unit("rank IC", ".3f"),
    "pinball": Unit("pinball loss", ".2f", BASIS_POINTS, " bp", " bp"),
    "tail_loss": Unit("tail loss", ".3f"),
}


def unit_of(measure: str) -> Unit:
    return UNITS.get(measure) or Unit(measure.rpartition(":")[2].replace("_", " "), "#.3g")


def readable(name: str) -> str:
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def metric_name(metric: str) -> str:
    return NAMES.get(metric) or readable(metric)


def figure(value: float | None, metric: str = "", digits: int = 3) -> str:
    first, last = metric.partition("_")[0], metric.rpartition("_")[2]
    if metric == "pinball":
        return number(value and value * BASIS_POINTS, ".2f")
    if metric in PATTERNS:
        return number(value, PATTERNS[metric])
    if first in COUNTS:
        return number(value, ",.0f")
    if last in SMALL_PERCENTS:
        return share(value)
    by_word = {"p": "#.3g", "bps": ",.1f"} | dict.fromkeys(PERCENTS, ".1%") | dict.fromkeys(RATIOS, ".2f")
    return number(value, by_word.get(last, f".{digits}f"))


def share(value: float | None) -> str:
    """A percentage with at least two digits that count, so that 0.0031% is not written 0.0%."""
    if not value or not math.isfinite(value):
        return number(value, ".0%")
    leading_zeros = -math.floor(math.log10(abs(value) * 100))
    return number(value, f".{min(max(leading_zeros + 1, 1), 6)}%")


def number(value: float | None, pattern: str = ",.0f") -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return format(value, pattern[:1] + "z" + pattern[1:] if pattern[0] == "+" else "z" + pattern)


def counted(count: float, noun: str) -> str:
    """`1 day`, `1,200 days`."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
