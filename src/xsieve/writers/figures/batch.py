"""The tweaks of many targets against mass number."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from xsieve.models.tweaks import TWEAKS
from xsieve.writers.figures.style import COLOURS, FAINT, fixed_figure, tidy

_MEANINGS = {
    "OV": "real depth", "ORV": "real radius", "OAV": "real diffuseness",
    "OW": "imaginary depth", "ORW": "imaginary radius", "OAW": "imaginary diffuseness",
}  # fmt: skip
_LOOKS = {
    "Valid": {"color": COLOURS[0], "marker": "o"},
    "Not valid": {"color": COLOURS[5], "marker": "s", "markerfacecolor": "white"},
}


class FittedTarget(NamedTuple):
    mass_number: float
    valid: bool
    parameters: Mapping[str, Sequence[float]]
    """Value and uncertainty by name."""


def tweak_figure(targets: Sequence[FittedTarget]) -> Figure:
    figure = fixed_figure(11, 6)
    margins = {"left": 0.065, "right": 0.99, "bottom": 0.085, "top": 0.89, "wspace": 0.2, "hspace": 0.2}
    panels = figure.subplots(2, 3, sharex=True, squeeze=False, gridspec_kw=margins)
    priors, legend = {tweak.name: tweak for tweak in TWEAKS}, {}
    for axes, (name, meaning) in zip(panels.flat, _MEANINGS.items(), strict=True):
        prior, width = priors[name].prior, priors[name].width
        tidy(axes).set_title(f"{name}: {meaning}", loc="left", y=1, fontsize=11)
        legend["Prior"] = axes.axhspan(prior - width, prior + width, color=FAINT, alpha=0.3, linewidth=0)
        axes.axhline(prior, color=FAINT, linewidth=0.8)
        for valid, (label, look) in zip((True, False), _LOOKS.items(), strict=True):
            shown = [target for target in targets if target.valid == valid and name in target.parameters]
            if shown:
                masses = [target.mass_number for target in shown]
                values, bars = zip(*(target.parameters[name] for target in shown), strict=True)
                legend[label] = axes.errorbar(
                    masses, values, bars, linestyle="none", markersize=3.5, elinewidth=0.6, **look
                )
    for axes in panels[1]:
        axes.set_xlabel("Mass number")
    for axes in panels[:, 0]:
        axes.set_ylabel("Factor on the global potential")
    figure.legend(legend.values(), legend.keys(), loc="upper right", ncols=3, frameon=False)
    return figure
