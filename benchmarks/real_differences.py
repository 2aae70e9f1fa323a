"""Real claims' daily differences from 2018 to the cutoff: the engine's own, with fewer trees and refits."""

import pandas as pd

from forwardcheck.cache import Cache
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.schedule import forward_folds
from forwardcheck.evaluation.claims import daily_values
from forwardcheck.pipeline.bars import market_to_cutoff
from forwardcheck.pipeline.studying import run_folds
from forwardcheck.research.plan import WALK
from forwardcheck.settings import load_settings
from forwardcheck.specs.catalog import load_spec
from forwardcheck.specs.schema import Spec

FIRST_FIT = pd.Timestamp("2017-12-31")
TREES = 20


def lighter(name):
    content = load_spec(name).content
    for forecaster in content["forecasters"].values():
        if forecaster["kind"] == "forest":
            forecaster["params"]["trees"] = TREES
    if "refit" in content:
        content["refit"]["every"] = "year"
    return Spec(**content)


def of_numbers(name, label, forecasters, claims):
    """Each claim is a measure, a subject and what it is set against."""
    shared = load_spec("risk-class").model_dump(include={"benchmark", "start", "cutoff", "universe"})
    fields = ("measure", "subject", "against")
    claims = {"-".join(claim): dict(zip(fields, claim, strict=False), text="") for claim in claims}
    return Spec(name=name, label=label, forecasters=forecasters, claims=claims, **shared)


def trailing(*features):
    return {feature: {"kind": "trailing", "features": [feature]} for feature in features}


def number_specs():
    yield of_numbers(
        "tails",
        {"kind": "forward_return", "horizon": 1, "levels": [0.01], "shortfall": 0.025},
        {kind: {"kind": kind} for kind in ("swing_blend", "historical", "riskmetrics")},
        [
            (loss, "swing_blend", rule)
            for loss in ("pinball", "tail_loss")
            for rule in ("historical", "riskmetrics")
        ],
    )
    yield of_numbers(
        "volatility",
        {"kind": "forward_volatility", "horizon": 21},
        trailing("volatility_21", "volatility_63", "volatility_252"),
        [("qlike", "volatility_63", rule) for rule in ("volatility_21", "volatility_252")],
    )
    yield of_numbers(
        "ranks",
        {"kind": "forward_return", "horizon": 21, "ranked": True},
        trailing("momentum_252_21"),
        [("rank_ic", "momentum_252_21")],
    )


def real_differences(folder):
    """One row for each claim and day. `chance` and `names` describe the event behind a stake."""
    settings, tables = load_settings(source=str(folder)), []
    stocks = [lighter("crash-overlay"), lighter("risk-class"), *number_specs()]
    for specs in (stocks, [lighter("stress-week")]):
        market = market_to_cutoff(specs[0], settings)
        for spec in specs:
            dataset = Dataset(spec, market)
            folds = forward_folds(dataset.panel.days, FIRST_FIT, spec.refit)
            tables += claim_tables(run_folds(WALK, dataset, folds, Cache()).assessment)
    return pd.concat(tables, ignore_index=True)


def claim_tables(assessment):
    spec, forecasts = assessment.spec, assessment.forecasts
    for name, claim in spec.claims.items():
        values = daily_values(spec, claim, forecasts, assessment.books).dropna(subset="difference")
        sides = forecasts[forecasts["forecaster"].isin([claim.subject, claim.against])].groupby("date")
        levels = {"pinball": 0.01, "tail_loss": 0.025}
        chance = sides[f"p_{spec.event}"].mean() if claim.measure == "brier" else levels.get(claim.measure, 0)
        table = values[["difference", "stake"]].assign(
            claim=f"{spec.name}/{name}",
            measure=claim.measure,
            horizon=1 if claim.of_books else spec.label.horizon,
            chance=chance,
            names=sides["ticker"].nunique(),
        )
        if len(values):
            yield table.rename_axis("date").reset_index()
