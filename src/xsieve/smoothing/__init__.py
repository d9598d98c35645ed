"""Smoothing by the full Bayesian evaluation technique."""

from xsieve.covariance.gaussian import matern52, update
from xsieve.smoothing.bayesian import Smoothed, fbet

__all__ = ["Smoothed", "fbet", "matern52", "update"]
