"""Which folds a study walks, and whether its spec asks for anything impossible."""

import pandas as pd

from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.schedule import Fold, expanding_folds, forward_folds
from forwardcheck.errors import SpecError
from forwardcheck.forecasters import build
from forwardcheck.specs.schema import Spec

FOLDS, WALK = "folds", "walk"
PROBES = ("ablate", "permute", "leak", "control")


def require_studiable(spec: Spec, modules: tuple[str, ...] = ()) -> None:
    """All that can be known to be wrong before any bar is pulled."""
    study, place = spec.study, f"{spec.name}: study"
    built = {name: build(spec, entry, modules) for name, entry in spec.fitted.items()}
    if not built:
        raise SpecError(
            f"{place} has nothing to fit: submitted forecasters are scored by `forwardcheck run`."
        )
    read = {name: set(forecaster.features) for name, forecaster in built.items()}
    if not (study.cross_validate or study.walk_from):
        raise SpecError(f"{place} has nothing to run. Set cross_validate = true, or give walk_from.")
    if study.walk_from and not (spec.start or spec.history_start) < study.walk_from < spec.cutoff:
        raise SpecError(f"{place}.walk_from is {study.walk_from}. Put it between start and the cutoff.")
    for probe in PROBES:
        if unknown := set(getattr(study, probe)) - set(read):
            raise SpecError(
                f"{place}.{probe} names {min(unknown)}, which is not a forecaster ({', '.join(read)}). "
                "Correct or remove it."
            )
        if composite := [name for name in getattr(study, probe) if built[name].consults]:
            raise SpecError(
                f"{place}.{probe}: {composite[0]} consults other forecasters. Name those instead."
            )
    if bool(study.ablations) != bool(study.ablate):
        raise SpecError(
            f"{place} needs both ablations (the features) and ablate (the forecasters), or neither."
        )
    if study.groups and not any(read.values()):
        raise SpecError(f"{place}.groups clusters the forecasters' features, and they read none. Remove it.")
    for ablation, dropped in study.ablations.items():
        if unread := set(dropped).difference(*(read[name] for name in study.ablate)):
            raise SpecError(
                f"{place}.ablations.{ablation} drops {min(unread)}, which no forecaster in ablate reads. "
                "Correct or remove it."
            )
        for name in study.ablate:
            if built[name].inputs is not None or read[name] <= set(dropped):
                raise SpecError(
                    f"{place}.ablations.{ablation}: {name} cannot do without those features. "
                    "Take it out of ablate."
                )


def study_folds(dataset: Dataset) -> list[Fold]:
    days = dataset.panel.days
    return expanding_folds(dataset.spec, days, dataset.training_days(days[-1]))


def planned_runs(dataset: Dataset) -> dict[str, list[Fold]]:
    """The main run comes first."""
    spec, days = dataset.spec, dataset.panel.days
    runs = {FOLDS: study_folds(dataset)} if spec.study.cross_validate else {}
    if spec.study.walk_from:
        start = pd.Timestamp(spec.study.walk_from)
        if not days[0] < start < days[-1]:
            raise SpecError(
                f"{spec.name}: study.walk_from is {start:%Y-%m-%d}, and the bars run from {days[0]:%Y-%m-%d} "
                f"to {days[-1]:%Y-%m-%d}. Put it between those."
            )
        runs[WALK] = forward_folds(days, start - pd.Timedelta(days=1), spec.refit)
    return runs


def probe_folds(dataset: Dataset) -> list[Fold]:
    study = dataset.spec.study
    wanted = study.groups or any(getattr(study, probe) for probe in PROBES)
    return study_folds(dataset)[-(study.probe_folds or study.folds) :] if wanted else []
