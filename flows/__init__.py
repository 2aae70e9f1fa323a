"""Prefect flows. Their parameters are plain values, because Prefect stores them as JSON."""

import os

# Prefect reads these when it is first imported.
os.environ.setdefault("PREFECT_LOGGING_EXTRA_LOGGERS", "forwardcheck")
os.environ.setdefault("PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW", "ignore")
