"""Covariances of measurements."""

from xsieve.covariance.estimate import METHODS, estimate_covariance
from xsieve.covariance.filling import fill_uncertainties
from xsieve.covariance.matrix import Block, Covariance
from xsieve.covariance.quality import Quality, covariance_quality, frobenius_distance, kl_distance

__all__ = [
    "METHODS",
    "Block",
    "Covariance",
    "Quality",
    "covariance_quality",
    "estimate_covariance",
    "fill_uncertainties",
    "frobenius_distance",
    "kl_distance",
]
