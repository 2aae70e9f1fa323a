"""False verdicts, and the time to a true one: python benchmarks/verdicts.py [US_DATA] [--keep FILE]

Without a folder of US bars only the simulations run. No bar after the cutoff is read.
"""

import argparse
from pathlib import Path

import nulls
import numpy as np
import pandas as pd
import rates

from forwardcheck.evaluation.claims import claim_constants

MEAN_RUN = 126  # days, of the stretches that keep real differences' slow drift
CRASH_OF_2020 = ("2020-01-15", "2020-04-30")  # with the month before, whose labels reach into it


def show(title, rows, scale=100):
    print(f"\n{title}\n{(scale * pd.DataFrame(rows).T).round(1).to_string()}", flush=True)


def simulated(paths):
    show(
        "So far: % of simulated paths with a false verdict",
        {name: rates.false_so_far(null(seeded(), paths)) for name, null in nulls.SO_FAR.items()},
    )
    reviews = {}
    for days, horizon, names in [(252, 5, 1), (630, 5, 1), (252, 1, 20)]:
        random = seeded()
        samples = (nulls.rankings(random, days, horizon, names) for _ in range(paths // 4))
        false = rates.false_ranking_reviews(samples, days, horizon)
        reviews[f"{days} days, horizon {horizon}, {names} names"] = {"review": false}
    show("PR-AUC: % of reviews with a false verdict", reviews)
    show(
        "Long run: % of simulated paths with a verdict",
        {(null.__name__, horizon): rates.long_run(null, horizon, 5000) for null, horizon in nulls.LONG_RUN},
    )


def seeded():
    return np.random.default_rng(0)


def drawn_days(random, claim, paths, starts_anew):
    """Positions in `claim`, in runs that wrap around and begin at random where `starts_anew`."""
    day = np.arange(nulls.DAYS)
    began = np.maximum.accumulate(np.where(starts_anew, day, 0) + np.zeros((paths, 1), int), axis=1)
    first = np.take_along_axis(random.integers(len(claim), size=began.shape), began, axis=1)
    return (first + day - began) % len(claim)


def in_stretches(random, claim, paths):
    return drawn_days(random, claim, paths, random.random((paths, nulls.DAYS)) < 1 / MEAN_RUN)


def centred(claim, days):
    differences = claim["difference"] - claim["difference"].mean()
    return nulls.Paths(differences.to_numpy()[days], horizon_of(claim), claim["stake"].to_numpy()[days])


def horizon_of(claim):
    return int(claim["horizon"].iloc[0])


def swapped(random, claim, paths):
    """The real days in their order, with a coin deciding for each horizon which side is the subject."""
    days, horizon = in_stretches(random, claim, paths), horizon_of(claim)
    signs = random.choice([-1, 1], (paths, nulls.DAYS // horizon)).repeat(horizon, axis=1)
    differences, stakes = (signs * claim[column].to_numpy()[days] for column in ("difference", "stake"))
    return nulls.Paths(differences, horizon, stakes)


def redrawn(random, claim, paths):
    """The real forecasts' stakes, on events drawn at the chance at which both sides are equally good."""
    days = in_stretches(random, claim, paths)
    chance, stakes = (claim[column].to_numpy(float)[days] for column in ("chance", "stake"))
    unit = nulls.on_event(random, chance, 1, horizon_of(claim), int(claim["names"].median()), correlation=0.4)
    gain = np.divide(stakes, unit.stakes, out=np.zeros_like(stakes), where=unit.stakes > 0)
    return nulls.Paths(gain * unit.differences, unit.horizon, stakes)


def shuffled(random, claim, paths):
    """The real differences less their mean, dealt anew for each horizon, so that they keep their skew."""
    return centred(claim, drawn_days(random, claim, paths, np.arange(nulls.DAYS) % horizon_of(claim) == 0))


def shuffled_without_2020(random, claim, paths):
    return shuffled(random, claim[~claim["date"].between(*CRASH_OF_2020)], paths)


def real(table, paths):
    claims = dict(list(table.groupby(["measure", "claim"])))
    for null in (swapped, redrawn, shuffled, shuffled_without_2020):
        suited = {key: rows for key, rows in claims.items() if null is not redrawn or rows["stake"].any()}
        false = {key: rates.false_so_far(null(seeded(), claim, paths)) for key, claim in suited.items()}
        show(f"So far: % of paths with a false verdict, real claims {null.__name__}", false)
    days = pd.concat(
        {
            key: rates.days_to_verdict(
                centred(claim, in_stretches(seeded(), claim, paths // 4)),
                claim_constants(claim["difference"]),
            )
            for key, claim in claims.items()
        }
    )
    for title, levels in {"claim": [0, 1], "measure": 0}.items():
        median = days.groupby(level=levels).median()
        median["ratio"] = (median["so far"] / median["long run"]).round(2)
        print(f"\nMedian days to find a planted edge, by {title}\n{median.to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder of US bars from 2014, with SPY and ^NDX")
    parser.add_argument(
        "--keep", type=Path, help="a Parquet file that keeps the real differences for next time"
    )
    parser.add_argument("--paths", type=int, default=2000)
    given = parser.parse_args()
    simulated(given.paths)
    if given.keep and given.keep.exists():
        real(pd.read_parquet(given.keep), given.paths)
    elif given.data:
        from real_differences import real_differences

        differences = real_differences(given.data)
        if given.keep:
            differences.to_parquet(given.keep)
        real(differences, given.paths)
