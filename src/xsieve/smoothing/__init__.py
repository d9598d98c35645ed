"""Smoothing by the full Bayesian evaluation technique."""

from xsieve.covariance.gaussian import matern52, update

__all__ = ["matern52", "update"]
