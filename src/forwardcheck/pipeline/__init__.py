"""Each step of a run or a study, as a plain function. The flows put them in order."""

import logging

log = logging.getLogger("forwardcheck")
log.setLevel(logging.INFO)
