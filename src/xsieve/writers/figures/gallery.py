"""An evaluation's figures by name."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure

from xsieve.evaluation.result import Evaluation
from xsieve.writers.figures import diagnostics
from xsieve.writers.figures.evaluation import evaluation_figure
from xsieve.writers.figures.style import render
from xsieve.writers.overlay import Overlay


class Gallery:
    """Each figure is drawn when first asked for, and only once in a format."""

    def __init__(self, result: Evaluation, overlays: Sequence[Overlay] = ()) -> None:
        self.result, self.overlays = result, overlays
        self.makers: dict[str, Callable[[], Figure]] = {
            "evaluation": lambda: evaluation_figure(result, overlays),
            "ratio": lambda: diagnostics.ratio_figure(result, overlays),
            "uncertainty": lambda: diagnostics.uncertainty_figure(result),
            "correlation": lambda: diagnostics.correlation_figure(result),
        }
        if len(result.parameters):
            self.makers["parameters"] = lambda: diagnostics.parameter_figure(result)
        self._images: dict[tuple[str, str], bytes] = {}

    def image(self, name: str, file_format: str = "png") -> bytes:
        if (name, file_format) not in self._images:
            self._images[name, file_format] = render(self.makers[name](), file_format)
        return self._images[name, file_format]
