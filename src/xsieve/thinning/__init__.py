"""Choosing a few measured points to stand for many.

Equation numbers are those of "An optical-lensing inspired data thinning method for nuclear cross
section data".
"""

from xsieve.thinning.average import Bias
from xsieve.thinning.plan import LENSING_METHODS, METHODS
from xsieve.thinning.resampling import Bootstrap, bootstrap
from xsieve.thinning.selection import thin
from xsieve.thinning.significance import Line, Significance, chow_test, fit_line, t_tests
from xsieve.thinning.thinned import Thinned

__all__ = [
    "LENSING_METHODS",
    "METHODS",
    "Bias",
    "Bootstrap",
    "Line",
    "Significance",
    "Thinned",
    "bootstrap",
    "chow_test",
    "fit_line",
    "t_tests",
    "thin",
]
