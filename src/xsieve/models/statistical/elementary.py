"""Functions that the compiler can vectorise; the C library's take one number at a time."""

import math

import numpy as np

from xsieve.support.compiled import fast_kernel

_LN2 = math.log(2)
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
_ODD_INVERSES = tuple(1 / n for n in range(19, 0, -2))


@fast_kernel
def exp(x: float) -> float:
    """To 1e-9 for the range of ln T."""
    x = max(x, -600.0) / 4096
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x / 5040))))))
    for _ in range(12):
        y *= y
    return y


@fast_kernel
def log(x: float) -> float:
    """To rounding error for a positive x: a power of two, and the series of 2 artanh for the rest."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    rest = np.int64(bits - (power << 52)).view(np.float64)
    s, series = (rest - 1) / (rest + 1), 0.0
    for coefficient in _ODD_INVERSES:
        series = series * (s * s) + coefficient
    return 2 * s * series + _LN2 * np.int32(power)
