"""The findings table: what validation says about the bars, and all that the panel needs to obey it."""

import pandas as pd

# action: block, quarantine or note. scope: what the action applies to: a day, a bar or a return.
FINDING_TYPES = {
    "date": "datetime64[us]",
    "ticker": "str",  # empty for a whole day
    "check": "str",
    "action": "str",
    "detail": "str",
    "scope": "str",
    "value": "float64",  # the measurement behind the finding
}

GONE = "gone"  # the name has left the market; its value is the payout as a share of its last close
RELISTED = "relisted"  # the symbol trades again after it was gone, perhaps as another company
UNAVAILABLE = "unavailable"  # a member that the source has never served
GONE_AFTER = 42  # sessions without a bar; longer than a month's halt


def no_findings() -> pd.DataFrame:
    return pd.DataFrame(columns=list(FINDING_TYPES)).astype(FINDING_TYPES)
