"""The recommended curve over the data, and the residuals."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from xsieve.evaluation.curve import Curve
from xsieve.evaluation.result import Evaluation
from xsieve.writers.figures import scales
from xsieve.writers.figures.style import (
    CROSS_SECTION_LABEL,
    INK,
    MUTED,
    fixed_axes,
    fixed_figure,
    plain_text,
    tidy,
)
from xsieve.writers.figures.symbols import dataset_symbols, draw_cells
from xsieve.writers.overlay import Overlay

BAND = "#1A1A1A2E"
ELEMENT_STYLE: dict[str, Any] = {
    "color": MUTED,
    "dashes": (4, 2),
    "lw": 1.1,
    "zorder": 3.4,
    "label": "Element, scaled",
}
_OVERLAY_COLOURS = ("#CC3311", "#0077BB", "#009988", "#EE3377")
_OVERLAY_DASHES = ((5, 1.5), (5, 1.2, 1, 1.2), (2.5, 1.2))
_LEGEND_STYLE: dict[str, Any] = {"ncols": 3, "frameon": False, "columnspacing": 1.0, "borderaxespad": 0.15}
_LEGEND_ENTRIES = 12
_WIDTH, _TITLE_HEIGHT = 7.0, 0.32


def draw_curve(axes: Axes, result: Evaluation, overlays: Sequence[Overlay] = ()) -> None:
    data, curve = result.data, result.curve
    low, high, log = scales.value_limits(result, overlays)
    scales.set_energy_axis(tidy(axes), result)
    scales.set_scale(axes.yaxis, low, high, log=log, ticks=7)
    axes.set_ylabel(CROSS_SECTION_LABEL)

    axes.plot(curve.energy, curve.value, color=INK, lw=1.5, zorder=4, label="Evaluation ±1\u03c3")
    axes.fill_between(curve.energy, *curve.band(), color=BAND, lw=0, zorder=2.6)
    if (model := result.model_curve) is not None:
        axes.plot(model.energy, model.value, ":", color=INK, lw=1.2, zorder=3.5, label="Model alone")
    if element := used_element(result):
        axes.plot(element.energy, element.value, **ELEMENT_STYLE)
    size = float(np.clip(100 / np.sqrt(len(data)), 1.0, 3.0))
    dots: dict[str, Any] = {"ms": size, "mew": 0, "color": "#C6C6C6", "rasterized": len(data) > 2000}
    axes.plot(data.energy, data.value, "o", label="Measured points", zorder=2, **dots)
    draw_cells(axes, result, result.cells.value, result.cells.uncertainty)
    draw_overlays(axes, overlays)
    scales.note_off_scale(axes, point=data.value, cell=result.cells.value)


def used_element(result: Evaluation) -> Curve | None:
    return result.element.curve if result.element and result.element.used else None


def draw_overlays(axes: Axes, overlays: Sequence[Overlay]) -> None:
    for overlay, colour, dashes in zip(overlays, cycle(_OVERLAY_COLOURS), cycle(_OVERLAY_DASHES)):
        label = plain_text(overlay.label, 24)
        axes.plot(overlay.energy, overlay.value, color=colour, dashes=dashes, lw=1.3, zorder=4.5, label=label)


def draw_residuals(axes: Axes, result: Evaluation) -> None:
    cells = result.cells
    residual = (cells.value - cells.fitted) / np.where(cells.uncertainty > 0, cells.uncertainty, np.nan)
    reach = float(np.clip(1.15 * np.quantile(np.abs(np.nan_to_num(residual)), 0.97), 3, 12))
    scales.set_energy_axis(tidy(axes), result)
    scales.set_scale(axes.yaxis, -reach, reach, ticks=5)
    axes.set_ylabel("Residual (\u03c3)")
    axes.axhline(0, color=INK, lw=0.8)
    draw_cells(axes, result, residual)
    scales.note_off_scale(axes, cell=residual)


def evaluation_figure(result: Evaluation, overlays: Sequence[Overlay] = ()) -> Figure:
    curves = 2 + (result.model_curve is not None) + (used_element(result) is not None) + len(overlays)
    figure, (lower, upper) = wide_figure(result, [1.1, 3.3], curves)
    draw_curve(upper, result, overlays)
    draw_residuals(lower, result)
    upper.set_xlabel("")
    upper.tick_params(labelbottom=False)
    add_curve_legend(upper)
    return figure


def wide_figure(result: Evaluation, heights: Sequence[float], curves: int) -> tuple[Figure, list[Axes]]:
    """Panels from the bottom up, between the datasets' legend and a title, with room to list `curves`."""
    bottoms = np.cumsum([_foot_height(result) + 0.58, *np.add(heights, 0.15)]).tolist()
    height = bottoms[-1] + 1.1 * _legend_height(curves) + _TITLE_HEIGHT - 0.08
    figure = fixed_figure(_WIDTH, height)
    panels = [fixed_axes(figure, *place) for place in zip(bottoms, heights, strict=False)]
    title = result.title if result.valid else f"{result.title}: not valid"
    figure.text(panels[0].get_position().x0, 1 - 0.08 / height, title, va="top", fontsize=13, color=INK)
    figure.legend(
        handles=dataset_entries(result),
        loc="lower center",
        fontsize=8.5,
        labelcolor=MUTED,
        handletextpad=0.2,
        **_LEGEND_STYLE,
    )
    return figure, panels


def add_curve_legend(axes: Axes) -> None:
    """Above the axes, where it hides nothing."""
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        fontsize=10,
        handletextpad=0.5,
        markerscale=2,
        **_LEGEND_STYLE,
    )


def title_and_legend_heights(result: Evaluation) -> tuple[float, float]:
    """In inches: what a page that has its own title and legend cuts off a wide figure."""
    return _TITLE_HEIGHT, _foot_height(result)


def dataset_entries(result: Evaluation) -> list[Line2D]:
    symbols = list(dataset_symbols(result).values())
    if len(symbols) <= _LEGEND_ENTRIES:
        return [symbol.legend_entry() for symbol in symbols]
    rest = Line2D([], [], ls="", label=f"and {len(symbols) - _LEGEND_ENTRIES + 1} smaller datasets")
    return [*(symbol.legend_entry() for symbol in symbols[: _LEGEND_ENTRIES - 1]), rest]


def _foot_height(result: Evaluation) -> float:
    return _legend_height(min(len(result.data.labels), _LEGEND_ENTRIES)) + 0.1


def _legend_height(entries: int) -> float:
    return 0.2 * -(-entries // _LEGEND_STYLE["ncols"])
