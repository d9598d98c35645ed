"""Smoothing by the full Bayesian evaluation technique."""
