"""Whether forecasters differ: rank tests over the folds, and McNemar's test over the rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from forwardcheck.evaluation.bootstrap import day_weights, interval
from forwardcheck.evaluation.tally import Tally
from forwardcheck.research.runs import Run
from forwardcheck.research.tables import metric_rows, stacked
from forwardcheck.specs.schema import Spec

ALPHA = 0.05
FIELD = "compared forecasters"  # the subject of the tests on all of them at once
FEWEST = 3  # forecasters, for Friedman's test


@dataclass(frozen=True)
class Ranking:
    mean_ranks: pd.Series  # 1 is best
    overall: dict[str, float]
    nemenyi: pd.DataFrame  # p, forecasters x forecasters
    pairs: dict[str, dict[str, float]]

    def metrics(self, scope: str) -> pd.DataFrame:
        ranks = {name: {"mean_rank": rank} for name, rank in self.mean_ranks.items()}
        return metric_rows(scope, {FIELD: self.overall} | ranks | self.pairs)


def pair_name(first: str, second: str) -> str:
    return f"{first} vs {second}"


def fold_scores(run: Run) -> pd.DataFrame:
    """folds x forecasters, on the spec's metric: the models if there are enough of them, else everyone."""
    spec, table = run.dataset.spec, run.metrics
    table = table[table["scope"].isin(list(run.assessment.scopes)) & (table["metric"] == spec.study.metric)]
    scores = table.pivot(index="scope", columns="subject", values="value")[table["subject"].unique()].dropna()
    models = [name for name in scores if not spec.forecasters[name].baseline]
    return scores[models] if len(models) >= FEWEST else scores


def rank_forecasters(scores: pd.DataFrame) -> Ranking | None:
    """`scores` is folds x forecasters, higher being better."""
    from scikit_posthocs import posthoc_nemenyi_friedman  # slow to import, as is statsmodels
    from statsmodels.stats.multitest import multipletests

    folds, count = scores.shape
    if folds < 2 or count < 2:
        return None
    scores = scores.round(12)  # two orderings that are the same tie, whatever their sums' last bits
    nemenyi, pairs = posthoc_nemenyi_friedman(scores), list(combinations(scores, 2))
    raw = [
        1.0 if scores[a].equals(scores[b]) else stats.wilcoxon(scores[a], scores[b]).pvalue for a, b in pairs
    ]
    holm = multipletests(raw, method="holm")[1]
    overall = {}
    if count >= FEWEST:
        with np.errstate(invalid="ignore"):  # all tied
            friedman = stats.friedmanchisquare(*scores.to_numpy().T)
        overall = {"friedman_chi_square": friedman.statistic, "friedman_p": friedman.pvalue}
    spread = round(stats.studentized_range.ppf(1 - ALPHA, count, np.inf), 3)  # as the standard tables give it
    floor = 2 / 2**folds  # one side wins every fold
    overall |= {
        "critical_difference": spread * np.sqrt(count * (count + 1) / (12 * folds)),
        "pairs": len(pairs),
        "pairs_apart_nemenyi": sum(nemenyi.loc[pair] < ALPHA for pair in pairs),
        "pairs_apart_wilcoxon": np.sum(holm < ALPHA),
        "least_attainable_p": floor,
        "least_attainable_holm_p": min(1, floor * len(pairs)),
    }
    by_pair = {
        pair_name(*pair): {"nemenyi_p": nemenyi.loc[pair], "wilcoxon_p": own, "holm_p": adjusted}
        for pair, own, adjusted in zip(pairs, raw, holm, strict=True)
    }
    return Ranking(scores.rank(axis=1, ascending=False).mean().sort_values(), overall, nemenyi, by_pair)


def mcnemar_tests(spec: Spec, tallies: Mapping[str, Tally]) -> pd.DataFrame:
    """Each model against every other forecaster. The tallies hold the same rows, in the same order.

    The test takes rows to be independent, which they are not. The accuracy gap's interval resamples days.
    """
    from statsmodels.stats.contingency_tables import mcnemar

    right = {name: tally.predicted == tally.y for name, tally in tallies.items() if len(tally.y)}
    tables = []
    for first, second in combinations(sorted(right, key=lambda name: spec.forecasters[name].baseline), 2):
        if spec.forecasters[first].baseline:
            continue
        gap, day = right[first].astype(int) - right[second], tallies[first].day
        wins, losses = np.sum(gap > 0), np.sum(gap < 0)
        values = {
            "accuracy_gap": gap.mean(),
            "rows_only_first_right": wins,
            "rows_only_second_right": losses,
            "mcnemar_p": mcnemar([[0, wins], [losses, 0]]).pvalue,
        }
        table = metric_rows("all", {pair_name(first, second): values})
        weights = day_weights(len(tallies[first].days), spec.label.horizon)
        table.loc[0, ["low", "high"]] = interval(
            weights @ np.bincount(day, gap) / (weights @ np.bincount(day))
        )
        tables.append(table)
    return stacked(tables)
