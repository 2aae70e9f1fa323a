"""What the summary's models share. They import nothing heavy, so that `status` is quick.

A field that was added after format 1 has a default, which is what an older summary reads as.
"""

import math
from typing import Annotated

from pydantic import AfterValidator


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


Number = Annotated[float | None, AfterValidator(_finite)]  # None where JSON has no way to write it
