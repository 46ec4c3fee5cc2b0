"""How far an output is from the one expected."""

import math

import numpy as np

from model_inputs import Array


def relative_error(actual: Array, expected: Array) -> float:
    """The largest difference over the largest finite expected value.

    It is infinite if a NaN or an infinity is out of place. Raises ValueError if the types or the
    shapes differ.
    """
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise ValueError(
            f"expected {expected.dtype}{list(expected.shape)}, "
            f"got {actual.dtype}{list(actual.shape)}"
        )
    finite = np.isfinite(expected) & np.isfinite(actual)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return math.inf
    reference = expected[finite].astype(np.float64)
    error = float(np.abs(actual[finite] - reference).max(initial=0))
    scale = float(np.abs(reference).max(initial=0))
    if scale == 0:
        return math.inf if error else 0.0
    return error / scale
