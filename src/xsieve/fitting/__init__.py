"""Fitting a model's parameters."""
