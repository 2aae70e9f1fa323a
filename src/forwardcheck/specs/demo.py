"""Small specs for the demo, derived from the shipped ones."""

from datetime import date
from typing import Any

from forwardcheck.specs.schema import Spec

SOURCE = "simulated:30"
END = date(2025, 3, 31)
START = date(2021, 1, 4)
NAMES = 24
TREES = 20


def shrunk(spec: Spec) -> Spec:
    """The same procedure on fewer names, years and trees. Published figures do not apply to it."""
    content: dict[str, Any] = spec.content | {
        "name": f"demo-{spec.name}",
        "start": START,
        "caveat": "",
        "published": (),
    }
    if spec.universe.top:
        content["universe"] |= {"top": NAMES}
    if spec.study.walk_from:
        content["study"] |= {"walk_from": date(spec.cutoff.year, 1, 1)}
    for forecaster in content["forecasters"].values():
        params = forecaster.get("params", {})
        params |= dict.fromkeys(params.keys() & {"trees", "max_iter", "n_estimators"}, TREES)
    return Spec(**content)
