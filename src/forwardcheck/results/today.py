"""What each running spec says of its latest day, as plain data. A spec's parts decide what is shown."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from forwardcheck.books import alerts, is_tradable, latest_targets
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.forecasters import is_probabilistic
from forwardcheck.specs.book_ids import book_id
from forwardcheck.specs.schema import ForecasterSpec

SHOWN = 10  # names in each list; `export` has them all
SEVERITY = ["severity", "severity_low", "severity_high"]
SMALLEST_TRADE = 1e-6


def today(specs: list[dict[str, Any]]) -> dict[str, Any]:
    """`risk_off` is None without a switch, and when its verdict is older than the bars."""
    specs.sort(key=lambda spec: (not spec["ticker"], not spec["alerts"]))  # the market, then its names
    verdicts = [spec["risk_off"] for spec in specs if spec["risk_off"] is not None and not spec["behind"]]
    return {"risk_off": any(verdicts) if verdicts else None, "specs": specs}


def reads_as(entry: ForecasterSpec) -> str:
    """Weighting or oversampling the classes inflates a rare one's output, until it is calibrated."""
    skewed = (entry.balanced or entry.smote) and not entry.calibration
    return "probability" if is_probabilistic(entry) and not skewed else "score"


def spec_today(assessment: Assessment, through: pd.Timestamp) -> dict[str, Any]:
    spec, day = assessment.spec, assessment.forecasts["date"].max()
    latest = {name: rows[rows["date"] == day] for name, rows in assessment.by_forecaster.items()}

    names = sorted((n for n in latest if len(latest[n])), key=lambda name: spec.forecasters[name].baseline)
    single = len(spec.universe.tickers) == 1
    switches = [name for name in names if single and spec.forecasters[name].kind == "switch"]
    ranked = [name for name in names if spec.gate_quantile and np.isfinite(latest[name]["gate"].iloc[0])]

    def about(name: str) -> dict[str, Any]:
        entry = spec.forecasters[name]
        return {
            "forecaster": name,
            "baseline": entry.baseline,
            "reads_as": reads_as(entry),
            "after_holdout": entry.after_holdout,
        }

    def valued(name: str) -> pd.DataFrame:
        chance = reads_as(spec.forecasters[name]) == "probability"
        return latest[name].assign(value=latest[name][f"p_{spec.event}" if chance else "score"])

    return {
        "name": spec.name,
        "date": f"{day:%Y-%m-%d}",
        "behind": bool(day < through),
        "ticker": spec.universe.tickers[0] if single else None,
        "event": spec.event,
        "horizon": spec.label.horizon,
        "risk_off": bool(latest[switches[0]]["predicted"].iloc[0] == spec.event) if switches else None,
        "readings": [
            about(name) | _reading(valued(name)) for name in names if single and name not in switches
        ],
        "alerts": [
            about(name) | _alerts(valued(name), assessment.by_forecaster[name], spec.event) for name in ranked
        ],
        "changes": [
            about(name) | _changes(assessment.by_forecaster[name]) for name in names if spec.holds_a_class
        ],
        "books": _books(assessment, names),
    }


def _records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    return list(json.loads(rows.head(SHOWN).to_json(orient="records", double_precision=6)))


def _reading(row: pd.DataFrame) -> dict[str, Any]:
    return _records(row.reindex(columns=["value", "predicted", *SEVERITY]))[0]


def _alerts(latest: pd.DataFrame, record: pd.DataFrame, event: str) -> dict[str, Any]:
    raised = latest[alerts(latest)].sort_values("score", ascending=False, kind="stable")
    resolved, happened = record["outcome"].notna(), record["outcome"] == event
    past = alerts(record) & resolved
    return {
        "count": len(raised),
        "of": len(latest),
        "names": _records(raised[["ticker", "value"]]),
        "past_alerts": int(past.sum()),
        "hit_rate": float(happened[past].mean()) if past.any() else None,
        "base_rate": float(happened[resolved].mean()) if resolved.any() else None,
    }


def _changes(record: pd.DataFrame) -> dict[str, Any]:
    """Against the forecast day before. Moves to a riskier class come first."""
    days = record["date"].drop_duplicates().nlargest(2)
    now, was = (
        record.loc[record["date"] == day, ["ticker", "predicted", "score"]] for day in days.iloc[[0, -1]]
    )
    both = now.merge(was, on="ticker", suffixes=("", "_before"))
    both["step"] = both["predicted"].cat.codes - both["predicted_before"].cat.codes
    moved = both[both["step"] != 0].sort_values(["step", "score"], ascending=False)
    return {
        "since": f"{days.iloc[1]:%Y-%m-%d}" if len(days) > 1 else None,
        "count": len(moved),
        "riskier": int((moved["step"] > 0).sum()),
        "names": _records(
            moved[["ticker", "predicted_before", "predicted"]].set_axis(["ticker", "was", "now"], axis=1)
        ),
    }


def _books(assessment: Assessment, forecasters: Sequence[str]) -> list[dict[str, Any]]:
    spec = assessment.spec
    targets = latest_targets(spec, assessment.panel, assessment.forecasts)
    ids = {
        book_id(name, each, fill): spec.forecasters[each].baseline
        for name, book in spec.books.items()
        for fill in book.fills
        for each in forecasters
    }
    return [
        {"book": book, "baseline": baseline} | _orders(targets[targets["book"] == book])
        for book, baseline in ids.items()
        if is_tradable(book)
    ]


def _orders(targets: pd.DataFrame) -> dict[str, Any]:
    trades = targets[targets["trade"].abs() >= SMALLEST_TRADE].sort_values("trade", key=abs, ascending=False)
    return {
        "positions": int((targets["weight"] >= SMALLEST_TRADE).sum()),
        "exposure": float(targets["weight"].sum()),
        "buys": int((trades["trade"] > 0).sum()),
        "sells": int((trades["trade"] < 0).sum()),
        "traded": float(trades["trade"].abs().sum()),
        "trades": _records(trades[["ticker", "held", "weight", "trade"]]),
    }
