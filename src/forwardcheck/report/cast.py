"""A spec's forecasters as readers meet them: a name and one colour each, in every plot and table."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

from forwardcheck.report.figures import BASELINE_COLOURS, LATER_COLOURS, MODEL_COLOURS
from forwardcheck.results.notes import note_on
from forwardcheck.specs.schema import ForecasterSpec, Spec


@dataclass(frozen=True)
class Member:
    key: str  # its name in the spec and the exports
    name: str
    about: str
    role: str  # empty for a model that was frozen before its holdout
    colour: str
    is_baseline: bool

    @property
    def line(self) -> dict[str, Any]:
        """Baselines are dashed, so that they stand apart without colour too. Models are drawn on top."""
        look = {"linestyle": "--", "zorder": 2.1} if self.is_baseline else {"zorder": 2.2}
        return {"label": self.name, "color": self.colour, **look}


Cast = dict[str, Member]


def cast_of(spec: Spec) -> Cast:
    """Models come first."""
    words, members = note_on(spec).forecasters, []
    models, later, baselines = cycle(MODEL_COLOURS), cycle(LATER_COLOURS), cycle(BASELINE_COLOURS)
    for key, entry in spec.forecasters.items():
        colours = baselines if entry.baseline else later if entry.after_holdout or entry.submitted else models
        about = words[key].about or _about(spec, key, entry)
        members.append(Member(key, words[key].name, about, _role(entry), next(colours), entry.baseline))
    return {member.key: member for member in sorted(members, key=lambda member: member.is_baseline)}


def _role(entry: ForecasterSpec) -> str:
    if entry.baseline:
        return "baseline"
    return "submitted" if entry.submitted else "designed after the holdout began" * entry.after_holdout


def _about(spec: Spec, key: str, entry: ForecasterSpec) -> str:
    if entry.submitted:
        return f"Handed in from outside. A row that misses its deadline is {spec.fallback_of(key)}'s."
    return f"Of the kind {entry.kind}."
