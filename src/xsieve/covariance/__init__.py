"""Covariances of measurements."""
