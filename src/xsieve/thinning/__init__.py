"""Choosing a few measured points to stand for many."""
