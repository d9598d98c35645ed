"""The chain from measurements to an evaluated cross section."""

from xsieve.evaluation.chain import evaluate
from xsieve.evaluation.result import Evaluation
from xsieve.evaluation.settings import Settings

__all__ = ["Evaluation", "Settings", "evaluate"]
