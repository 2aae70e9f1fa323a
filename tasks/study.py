"""The steps of the study flow, as tasks."""

from forwardcheck.pipeline import bars, studying
from forwardcheck.report import study
from forwardcheck.tasks import step

market_to_cutoff = step(bars.market_to_cutoff)
run_folds = step(studying.run_folds)
probe = step(studying.probe)
write_study = step(study.write_study)
