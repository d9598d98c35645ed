"""The report's figures on Matplotlib axes: `xs.plot.curve(result)`.

Each function draws on `ax`, or else on a new pyplot figure, and returns the axes.
"""

from collections.abc import Sequence

from matplotlib.axes import Axes

from xsieve.evaluation.result import Evaluation, require_evaluation
from xsieve.writers.figures import diagnostics, evaluation
from xsieve.writers.overlay import Overlay

__all__ = ["Overlay", "correlation", "curve", "parameters", "ratio", "residuals", "uncertainty"]


def curve(result: Evaluation, ax: Axes | None = None, *, overlays: Sequence[Overlay] = ()) -> Axes:
    """The recommended curve with its band, over the points and the cells."""
    evaluation.draw_curve(ax := _axes(ax, result), result, overlays)
    return _with_legend(ax, result)


def residuals(result: Evaluation, ax: Axes | None = None) -> Axes:
    """Each cell's distance from the curve, in the cell's standard deviations."""
    evaluation.draw_residuals(ax := _axes(ax, result), result)
    return _with_legend(ax, result)


def ratio(result: Evaluation, ax: Axes | None = None, *, overlays: Sequence[Overlay] = ()) -> Axes:
    """Each experiment's cells, divided by the evaluation."""
    diagnostics.draw_ratio(ax := _axes(ax, result), result, overlays)
    return _with_legend(ax, result)


def uncertainty(result: Evaluation, ax: Axes | None = None) -> Axes:
    """The curve's relative uncertainty against energy."""
    diagnostics.draw_uncertainty(ax := _axes(ax, result), result)
    ax.legend(frameon=False)
    return ax


def correlation(result: Evaluation, ax: Axes | None = None) -> Axes:
    """The curve's correlation matrix."""
    diagnostics.draw_correlation(ax := _axes(ax, result), result)
    return ax


def parameters(result: Evaluation, ax: Axes | None = None) -> Axes:
    """The correlation matrix of the fitted parameters."""
    diagnostics.draw_parameters(ax := _axes(ax, result), result)
    return ax


def _axes(given: Axes | None, result: Evaluation) -> Axes:
    require_evaluation(result)
    if given is not None:
        return given
    from matplotlib import pyplot

    return pyplot.figure(figsize=(8, 4.8), layout="constrained").add_subplot(title=result.title)


def _with_legend(axes: Axes, result: Evaluation) -> Axes:
    handles = [*axes.get_legend_handles_labels()[0], *evaluation.dataset_entries(result)]
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return axes
