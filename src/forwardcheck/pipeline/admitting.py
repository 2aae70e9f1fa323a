"""A spec's name is frozen for good, so all that can be known to fail must fail before it is registered."""

import pandas as pd

from forwardcheck import plugins
from forwardcheck.books import latest_targets
from forwardcheck.engine.dataset import Dataset
from forwardcheck.engine.fitting import fit, require_training_days
from forwardcheck.engine.forecasting import forecast
from forwardcheck.errors import SpecError
from forwardcheck.market.market import Market
from forwardcheck.pipeline import log
from forwardcheck.pipeline.failures import Failures, isolated
from forwardcheck.pipeline.plan import Plan
from forwardcheck.research.plan import require_studiable
from forwardcheck.specs.catalog import SHIPPED
from forwardcheck.specs.schema import Spec


def admit_specs(plan: Plan, market: Market, failures: Failures) -> list[Spec]:
    """The new specs that can be frozen. Why the others cannot is added to `failures`."""
    admitted = []
    for spec in plan.new:
        log.info("%s: checking that it can run on these bars", spec.name)
        with isolated(spec.name, failures):
            if spec.joins in {other.name for other in plan.new if other not in admitted}:
                raise SpecError(f"it joins {spec.joins}, which could not be registered.")
            _try_out(plan, spec, market)
            admitted.append(spec)
    return admitted


def _try_out(plan: Plan, spec: Spec, market: Market) -> None:
    dataset, cutoff = Dataset(spec, market, plan.settings.modules), pd.Timestamp(spec.cutoff)
    dataset.require_causal_features()
    for book in spec.books.values():
        if book.is_own:
            plugins.load(book.rule, plan.settings.modules)
    if not spec.fitted:
        return
    require_studiable(spec, plan.settings.modules)
    if spec.name in SHIPPED:
        require_training_days(dataset, cutoff)
    else:
        day = dataset.panel.until(cutoff).days[-1]
        rows = forecast(dataset, fit(dataset, day, plan.ledger.cache), day, day)
        latest_targets(spec, dataset.panel, rows, plan.settings.modules)
