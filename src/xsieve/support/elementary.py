"""Functions for kernels that the compiler can vectorise; the C library's take one number at a time."""

import math

import numpy as np

from xsieve.support.compiled import fast_kernel

_LN2 = math.log(2)
_POWER_OF_TWO_SERIES = tuple(_LN2**n / math.factorial(n) for n in range(12, -1, -1))
_ARTANH_SERIES = tuple(1 / n for n in range(19, 0, -2))
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))
# Far enough above the subnormal numbers that products with weights stay fast.
_LOWEST = -600.0


@fast_kernel
def exp(x: float) -> float:
    """To rounding error from -600 to 700, and constant below."""
    power = (x if x > _LOWEST else _LOWEST) * (1 / _LN2)
    whole = np.rint(power)
    fraction, series = power - whole, 0.0
    for coefficient in _POWER_OF_TWO_SERIES:
        series = series * fraction + coefficient
    return series * np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)


@fast_kernel
def decay(t: float) -> float:
    """exp(-t); 1 for t < 0, and 0 for t > 600."""
    value = exp(-t if t > 0.0 else 0.0)
    return value if t < -_LOWEST else 0.0


@fast_kernel
def log(x: float) -> float:
    """To rounding error for a positive x: a power of two, and 2 artanh for the rest."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    rest = np.int64(bits - (power << 52)).view(np.float64)
    s, series = (rest - 1) / (rest + 1), 0.0
    for coefficient in _ARTANH_SERIES:
        series = series * (s * s) + coefficient
    return 2 * s * series + _LN2 * np.int32(power)
