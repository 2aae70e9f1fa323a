"""Works out what a spec says of its latest day. A spec's parts decide what there is to say."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from forwardcheck.books import alerts, is_tradable
from forwardcheck.evaluation.assessment import Assessment
from forwardcheck.forecasters import is_probabilistic
from forwardcheck.results import today
from forwardcheck.results.notes import Note, note_on
from forwardcheck.results.spells import outcome_words
from forwardcheck.results.wording import readable
from forwardcheck.specs.book_ids import book_id
from forwardcheck.specs.schema import ForecasterSpec, Spec

SHOWN = 10  # names in each list
SEVERITY = ["severity", "severity_low", "severity_high"]
SMALLEST_TRADE = 1e-6


def reads_as(entry: ForecasterSpec, rows: pd.DataFrame | None = None) -> today.ReadsAs:
    """Weighting or oversampling the classes inflates a rare one's output, until it is calibrated."""
    skewed = (entry.balanced or entry.smote) and not entry.calibration
    return "probability" if is_probabilistic(entry, rows) and not skewed else "score"


def quantity_name(spec: Spec) -> str:
    """What the main column of a forecast of a number holds."""
    label = spec.number
    assert label
    if label.ranked:
        return "score"
    if not label.levels:
        return {"forward_volatility": "volatility", "forward_return": "return"}.get(label.kind, "value")
    level = label.levels[0]
    is_loss = label.columns[0].startswith("var_")
    return f"{100 * (1 - level):g}% value at risk" if is_loss else f"{100 * level:g}% quantile"


@dataclass(frozen=True)
class LatestDay:
    assessment: Assessment

    @property
    def spec(self) -> Spec:
        return self.assessment.spec

    @cached_property
    def note(self) -> Note:
        return note_on(self.spec)

    @cached_property
    def date(self) -> pd.Timestamp:
        return self.assessment.forecasts["date"].max()

    @cached_property
    def rows(self) -> dict[str, pd.DataFrame]:
        """Those of each forecaster that has any, models first, with the `shown` figure."""
        latest = {
            name: rows[rows["date"] == self.date] for name, rows in self.assessment.by_forecaster.items()
        }
        names = sorted(latest, key=lambda name: self.spec.forecasters[name].baseline)
        return {n: latest[n].assign(shown=latest[n][self._column(n)]) for n in names if len(latest[n])}

    def reads_as(self, name: str) -> today.ReadsAs:
        if label := self.spec.number:
            return "score" if label.ranked or ":" in label.kind else "amount"
        return reads_as(self.spec.forecasters[name], self.assessment.by_forecaster[name])

    def has_gate(self, name: str) -> bool:
        if self.spec.number or self.spec.forecasters[name].kind == "base_rate":
            return False
        return bool(self.spec.gate_quantile and self.rows[name]["gate"].notna().any())

    def _column(self, name: str) -> str:
        if self.spec.number:
            return self.spec.number.columns[0]
        return f"p_{self.spec.event}" if self.reads_as(name) == "probability" else "score"

    def said(self, through: pd.Timestamp, own: Collection[str]) -> today.SpecToday:
        """`own` leaves out the forecasters of a spec that this one joins, which speak for themselves."""
        spec, names = self.spec, [name for name in self.rows if name in own]
        is_single = len(spec.universe.tickers) == 1
        switches = [name for name in names if is_single and spec.forecasters[name].kind == "switch"]
        return today.SpecToday(
            name=spec.name,
            date=self.date.date(),
            behind=self.date < through,
            ticker=spec.universe.tickers[0] if is_single else None,
            event=spec.event or None,
            quantity=quantity_name(spec) if spec.number else "",
            horizon=spec.label.horizon,
            risk_off=self.rows[switches[0]]["predicted"].iloc[0] == spec.event if switches else None,
            switch=self._switch(switches[0]) if switches else None,
            readings=[self._reading(name) for name in names if is_single and name not in switches],
            alerts=[self._alerts(name) for name in names if self.has_gate(name)],
            changes=[self._changes(name) for name in names if spec.holds_a_class],
            extremes=[self._extremes(name) for name in names if self._has_extremes(name)],
            books=list(self._books(names)),
        )

    def _has_extremes(self, name: str) -> bool:
        """Where there is nothing else to say of many names, the highest forecasts are shown."""
        has_more_to_say = self.has_gate(name) or self.spec.holds_a_class
        is_constant = self.rows[name]["score"].nunique() < 2
        return not (has_more_to_say or is_constant)

    def _who(self, name: str) -> dict[str, Any]:
        entry = self.spec.forecasters[name]
        return {
            "forecaster": name,
            "label": self.note.forecasters[name].name,
            "baseline": entry.baseline,
            "reads_as": self.reads_as(name),
            "after_holdout": entry.after_holdout,
            "stood_in": self.rows[name]["own"].eq(False).sum() if entry.submitted else 0,
        }

    def _reading(self, name: str) -> today.Reading:
        row = self.rows[name].iloc[0]
        figures = {column: _rounded(row[column]) for column in SEVERITY if column in row}
        return today.Reading(
            **self._who(name), value=_rounded(row["shown"]), predicted=row.get("predicted"), **figures
        )

    def _alerts(self, name: str) -> today.Alerts:
        latest, record = self.rows[name], self.assessment.by_forecaster[name]
        raised = latest[alerts(latest)]
        resolved, happened = record["outcome"].notna(), record["outcome"] == self.spec.event
        past = alerts(record) & resolved
        return today.Alerts(
            **self._who(name),
            count=len(raised),
            of=len(latest),
            names=_highest(raised),
            past_alerts=past.sum(),
            hit_rate=happened[past].mean(),
            base_rate=happened[resolved].mean(),
        )

    def _extremes(self, name: str) -> today.Extremes:
        what = quantity_name(self.spec) if self.spec.number else f"{self.spec.event} {self.reads_as(name)}"
        rows = self.rows[name]
        return today.Extremes(**self._who(name), what=f"Highest {what}", of=len(rows), names=_highest(rows))

    def _changes(self, name: str) -> today.ClassChanges:
        """Against the forecast day before. Moves to a riskier class come first."""
        record = self.assessment.by_forecaster[name]
        since = record.loc[record["date"] < self.date, "date"].max()
        before = record.loc[record["date"] == since, ["ticker", "predicted"]]
        both = self.rows[name].merge(before, on="ticker", suffixes=("", "_before"))
        both["step"] = both["predicted"].cat.codes - both["predicted_before"].cat.codes
        moved = both[both["step"] != 0].sort_values(["step", "score"], ascending=False)
        return today.ClassChanges(
            **self._who(name),
            since=None if pd.isna(since) else since.date(),
            count=len(moved),
            riskier=(moved["step"] > 0).sum(),
            names=[
                today.Move(ticker=row.ticker, was=row.predicted_before, now=row.predicted)
                for row in moved.head(SHOWN).itertuples()
            ],
        )

    def _switch(self, name: str) -> today.Switch:
        spec, record = self.spec, self.assessment.by_forecaster[name].dropna(subset="outcome")
        warned, happened = record["predicted"] == spec.event, record["outcome"] == spec.event
        missed = record[happened & ~warned]
        worst = missed.loc[missed["realised"].abs().idxmax()] if len(missed) else None
        cases = spec.forecasters[name].params["when"]
        return today.Switch(
            forecaster=name,
            cases=[[self._condition(*each) for each in case.items()] for case in cases],
            days=len(record),
            warnings=warned.sum(),
            events=happened.sum(),
            caught=(warned & happened).sum(),
            worst_miss=None if worst is None else worst["date"].date(),
            worst_miss_outcome="" if worst is None else outcome_words(spec, worst["realised"]),
            all_live=(record["grade"] == "live").all(),
        )

    def _condition(self, name: str, least: float) -> today.Condition:
        """A switch reads scores, and a score is not always the probability that is shown."""
        row = self.rows[name].iloc[0] if name in self.rows else None
        is_chance = row is not None and self.reads_as(name) == "probability" and row["shown"] == row["score"]
        return today.Condition(
            who=self.note.forecasters[name].name,
            reads_as="probability" if is_chance else "score",
            least=least,
            value=None if row is None else _rounded(row["score"]),
        )

    def _books(self, names: Collection[str]) -> Iterator[today.Orders]:
        targets = self.assessment.targets
        for book, rule in self.spec.books.items():
            fills = [fill for fill in rule.fills if is_tradable(book_id(book, "", fill))]
            for fill in fills:
                for name in names:
                    key = book_id(book, name, fill)
                    label = self.note.book_name(key) + (f", {readable(fill).lower()}" if fills[1:] else "")
                    yield _orders(key, label, self.spec.forecasters[name], targets[targets["book"] == key])


def _orders(book: str, label: str, entry: ForecasterSpec, targets: pd.DataFrame) -> today.Orders:
    trades = targets[targets["trade"].abs() >= SMALLEST_TRADE].sort_values("trade", key=abs, ascending=False)
    largest = trades[["ticker", "held", "weight", "trade"]].head(SHOWN).round(8)
    return today.Orders(
        book=book,
        label=label,
        baseline=entry.baseline,
        positions=(targets["weight"].abs() >= SMALLEST_TRADE).sum(),
        exposure=targets["weight"].abs().sum(),
        buys=(trades["trade"] > 0).sum(),
        sells=(trades["trade"] < 0).sum(),
        traded=trades["trade"].abs().sum(),
        trades=[today.Trade(**row) for row in largest.to_dict("records")],
    )


def _highest(rows: pd.DataFrame) -> list[today.Named]:
    first = rows.sort_values("score", ascending=False, kind="stable").head(SHOWN)
    return [today.Named(ticker=row.ticker, value=_rounded(row.shown)) for row in first.itertuples()]


def _rounded(value: float) -> float:
    return round(float(value), 6)
