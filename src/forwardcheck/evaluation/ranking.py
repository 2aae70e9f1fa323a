"""The top of a ranking, with ties shared out and never settled by the order of the rows."""

import math

import numpy as np

from forwardcheck.arrays import Floats


def top_share(scores: Floats, places: float) -> Floats:
    """How much of each row is among the `places` highest scores. Rows tied at the edge share what is left.

    With scores 9, 5, 5, 1 and two places, the shares are 1, 0.5, 0.5 and 0.
    """
    last_place = len(scores) - math.ceil(places)
    edge = np.partition(scores, last_place)[last_place]
    above, tied = scores > edge, scores == edge
    left = places - np.count_nonzero(above)
    return np.asarray(above + tied * (left / np.count_nonzero(tied)))
