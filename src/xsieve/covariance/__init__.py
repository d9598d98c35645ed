"""Covariances of measurements."""

from xsieve.covariance.filling import fill_uncertainties
from xsieve.covariance.matrix import Block, Covariance

__all__ = ["Block", "Covariance", "fill_uncertainties"]
