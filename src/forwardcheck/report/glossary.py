"""Terms, explained below the first table of a view that uses them."""

from collections.abc import Iterable

from forwardcheck.results.wording import UNITS, metric_name, readable

MEANINGS = {
    "top_hits": "the share of events among each day's top 5% of scores",
    "return": "the mean daily return after costs, times 252",
    "variance": "that of daily returns, a year, with both books at the same exposure",
    "base_rate": "the share of rows that the event followed",
    "average_precision": "how well scores rank events first; 1 is perfect",
    "lift": "PR-AUC over that of chance, which is the base rate",
    "roc_auc": "the chance that an event outscores a non-event",
    "brier": "a probability's mean squared error; lower is better",
    "brier_skill": "how much of a constant forecast's Brier score is saved. Below zero is worse than it",
    "ece": "the mean gap between stated probabilities and what followed",
    "precision": "the share of forecasts of the event that came true",
    "recall": "the share of events that were forecast",
    "accuracy": "the share of classes named right",
    "macro_f1": "precision and recall in one figure, averaged over the classes",
    "macro_precision": "the share of a class's forecasts that came true, averaged over the classes",
    "macro_recall": "the share of a class's rows that were named right, averaged over the classes",
    "coverage": "the share of the universe's names and days with a forecast of its own",
    "unresolved": "forecasts whose outcome a halt or an exit hid",
    "pending": "forecasts whose outcome is yet to come",
    "event_recall": "the share of events with a warning within a day either side",
    "alert_precision": "the share of alerts that came true",
    "severity_coverage": "how often the coming volatility fell within its stated interval",
    "qlike": "a loss for forecasts of variance, which punishes too low a one most. Lower is better",
    "squared_error": "the mean squared gap between forecast and outcome",
    "rank_ic": "the daily rank correlation of scores and outcomes. Zero is no skill",
    "pinball": "a quantile's loss, lowest for the true one. A bp is 0.01%",
    "tail_loss": "a joint loss of value at risk and expected shortfall. Lower is better",
    "breach_rate": "how often the outcome lay beyond the forecast quantile",
    "kupiec_p": "small when the breach rate is not the promised one",
    "christoffersen_p": "small when breaches come in runs",
    "basel_green": "by each name's breaches in its last 250 days; yellow and red have too many",
    "summed_return": "daily returns added up, as the sources do",
    "cagr": "the compound return a year",
    "sharpe": "mean return over volatility, a year",
    "sortino": "the same, counting only losses as risk",
    "calmar": "CAGR over drawdown",
    "max_drawdown": "the deepest fall from a peak",
    "cvar": "the mean of the worst 5% of days",
    "probabilistic_sharpe": "the chance that the true Sharpe ratio is above zero",
    "beta": "how much of the market's moves the book takes",
    "exposure": "the share of the book in positions, long or short",
    "turnover": "the share of the book traded a day",
    "break_even_bps": "the trading cost that would use up the gross return. A bp is 0.01%",
    "assumed_exits": "positions closed at their last price, for want of a delisting price",
}


def of_metrics(metrics: Iterable[str]) -> dict[str, str]:
    return {metric_name(metric): MEANINGS[metric] for metric in metrics if metric in MEANINGS}


def of_measures(measures: Iterable[str]) -> dict[str, str]:
    """A claim's measure goes by the name of its unit."""
    return {readable(UNITS[measure].name): MEANINGS[measure] for measure in measures if measure in UNITS}
