"""What the fits chose: tuned params, pruned features and a tree's rules."""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import pandas as pd
from sklearn.tree import export_text

from forwardcheck.forecasters.estimators import Tree
from forwardcheck.forecasters.preparation import Prepared
from forwardcheck.research.runs import Run


def choices(runs: Iterable[Run]) -> dict[tuple[str, str, str], list[pd.Timestamp]]:
    """The days of the fits that made each choice, by forecaster, `tuned` or `pruned`, and what was chosen."""
    found: dict[tuple[str, str, str], list[pd.Timestamp]] = defaultdict(list)
    for run in runs:
        for name in run.assessment.by_forecaster:
            entry = run.dataset.spec.forecasters[name]
            for fold in run.folds if entry.grid or entry.prune else ():
                fitted = run.model(name, fold).forecaster
                if entry.grid:
                    params = ", ".join(f"{key} = {fitted.spec.params[key]!r}" for key in entry.grid)
                    found[name, "tuned", params].append(fold.fit_day)
                if entry.prune and isinstance(fitted, Prepared):
                    pruned = [feature for feature in fitted.features if feature not in fitted.kept_features]
                    found[name, "pruned", ", ".join(pruned) or "nothing"].append(fold.fit_day)
    return dict(sorted(found.items()))


def tree_rules(run: Run) -> dict[str, str]:
    """Of each tree's last fit."""
    spec, rules = run.dataset.spec, {}
    for name in run.assessment.by_forecaster:
        if spec.forecasters[name].kind == "tree":
            tree = cast(Tree, run.model(name, run.folds[-1]).forecaster)
            rules[name] = export_text(
                tree.estimator_,
                feature_names=[
                    f"signed_log({f})" if f in tree.spec.signed_log else f for f in tree.kept_features
                ],
                class_names=[spec.label.classes[number] for number in tree.classes_] if spec.event else None,
                decimals=4,
            )
    return rules
