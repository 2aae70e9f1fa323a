"""How numbers and metrics are written for readers."""

import math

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
    "recall_at_5pct_false_positives": "Recall at 5% false positives",
    "brier_all_classes": "Brier, all classes",
    "probabilistic_sharpe": "Probabilistic Sharpe",
    "gross_sharpe": "Gross Sharpe",
    "gross_cagr": "Gross CAGR",
    "top_decile_volatility": "Volatility after the top decile",
    "other_volatility": "Volatility after the rest",
    "friedman_chi_square": "Friedman chi-square",
    "pairs_apart_nemenyi": "Pairs that Nemenyi tells apart",
    "pairs_apart_wilcoxon": "Pairs that Wilcoxon-Holm tells apart",
    "least_attainable_holm_p": "Least attainable Holm p",
    "place": "Place by importance",
    "mcnemar_p": "McNemar p",
}
PERCENTS = (
    "return",
    "cagr",
    "volatility",
    "drawdown",
    "cvar",
    "exposure",
    "turnover",
    "cost",
    "share",
    "coverage",
    "change",
)
COUNTS = ("rows", "days", "pending", "unresolved", "fills", "names", "pairs", "place")
RATIOS = ("sharpe", "sortino", "calmar", "beta", "lift")


def metric_name(metric: str) -> str:
    return NAMES.get(metric, metric.replace("_", " ").capitalize())


def figure(value: float | None, metric: str = "", digits: int = 3) -> str:
    words = metric.split("_")
    if words[0] in COUNTS:
        return number(value, ",.0f")
    if words[-1] == "p":
        return number(value, "#.3g")
    if words[-1] == "bps":
        return number(value, ",.1f")
    return number(value, ".1%" if words[-1] in PERCENTS else ".2f" if words[-1] in RATIOS else f".{digits}f")


def number(value: float | None, pattern: str = ",.0f") -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return format(value, pattern[:1] + "z" + pattern[1:] if pattern[0] == "+" else "z" + pattern)
