"""Simulated experiments with a known truth."""
