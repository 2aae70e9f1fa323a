"""A fitted forecaster, with its calibration and its gate."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from forwardcheck import forecasters
from forwardcheck.arrays import Floats
from forwardcheck.errors import SpecError
from forwardcheck.forecasters import storage
from forwardcheck.forecasters.base import Forecaster, Rows
from forwardcheck.forecasters.calibration import calibrate
from forwardcheck.specs.schema import ForecasterSpec, Spec

State = dict[str, Any]


@dataclass(frozen=True)
class Model:
    forecaster: Forecaster
    prior: float  # the training share of the event: the constant that Brier skill is measured against
    calibration: list[Any] = field(default_factory=list)
    gate: float = np.nan

    def predict(self, rows: Rows) -> tuple[Floats, dict[str, Floats]]:
        """Probabilities, and the forecast's other columns."""
        proba = self.forecaster.predict_proba(rows)
        if self.calibration:
            proba = calibrate(self.calibration, proba)
        columns = {"score": proba[:, -1]} | self.forecaster.columns(rows)
        judged = [proba, columns["score"]] if rows.label.spec.classes else columns.values()
        if not all(np.isfinite(values).all() for values in judged):
            raise SpecError(
                f"{self.forecaster.spec.kind} gave a forecast that is not a number. Check its params."
            )
        return proba, columns

    @property
    def state(self) -> State:
        """All that is stored."""
        extras = {"prior": self.prior, "calibration": self.calibration, "gate": self.gate}
        return {"params": self.forecaster.spec.params, "learned": storage.learned(self.forecaster)} | extras

    def dump(self) -> bytes:
        return storage.dump(self.state)

    @classmethod
    def load(cls, data: bytes, spec: Spec, entry: ForecasterSpec, modules: Collection[str] = ()) -> "Model":
        return cls.of(storage.load(data, modules), spec, entry, modules)

    @classmethod
    def of(cls, state: State, spec: Spec, entry: ForecasterSpec, modules: Collection[str] = ()) -> "Model":
        forecaster = forecasters.build(spec, entry.model_copy(update={"params": state["params"]}), modules)
        storage.restore(forecaster, state["learned"])
        return cls(forecaster, state["prior"], state["calibration"], state["gate"])
