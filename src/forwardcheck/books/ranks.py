"""The top of a ranking, with ties treated alike."""

import math

import numpy as np

from forwardcheck.arrays import Floats


def top_share(scores: Floats, places: float) -> Floats:
    """How much of each score is in the top `places`. Those tied at the edge share the places left.

    The top two of 3, 2, 2, 1 are 1, 0.5, 0.5, 0.
    """
    places = min(round(places, 9), len(scores))  # a tenth of 30 is 3, not 3.0000000000000004
    if not places:
        return np.zeros(len(scores))
    edge = np.sort(scores)[-math.ceil(places)]
    above, tied = scores > edge, scores == edge
    left = places - np.count_nonzero(above)
    return np.asarray(above + tied * (left / np.count_nonzero(tied)))
