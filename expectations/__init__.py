"""Great Expectations suites and the code that runs them."""

from forwardcheck.expectations.rules import load_suites
from forwardcheck.expectations.validation import validate

__all__ = ["load_suites", "validate"]
