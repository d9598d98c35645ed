"""The CoH3 program as a model, and tweaks written as its input."""

from xsieve.models.coh3.deck import tweak_lines
from xsieve.models.coh3.model import Coh3Model

__all__ = ["Coh3Model", "tweak_lines"]
