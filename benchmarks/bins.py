"""How far doubling the bins moves a curve, in standard deviations, at the energy where it moves most.

python -m benchmarks.bins [REACTION...]
"""

import sys

import numpy as np

import xsieve as xs
from benchmarks.blind import TARGETS
from benchmarks.harness import EXFOR
from xsieve.evaluation.mesh import make_mesh

REACTIONS = (
    *(f"{target}(n,tot)" for target in (*TARGETS, "Sn-124", "Sm-144", "Nd-143", "Nd-150")),
    "Mn-55(n,2n)",
)
FEWER = (20, 30, 40, 60)


def shifts(coarse: xs.Evaluation, fine: xs.Evaluation) -> tuple[float, float]:
    """By the wider of the two bands, and by that of `coarse`."""
    one, other = coarse.curve, fine.curve
    energy, own = one.energy[1:], one.relative_uncertainty[1:]
    wider = np.maximum(own, np.interp(energy, other.energy, other.relative_uncertainty))
    distance = np.abs(np.log(other.at(energy) / one.value[1:]))
    return float(np.max(distance / wider)), float(np.max(distance / own))


def row(reaction: str) -> str:
    data = xs.read(EXFOR, reaction=reaction)
    default = xs.evaluate(data)
    resolved = "follows the mean of each bin" in default.method
    count = make_mesh(default.data, default.energy_range, (0, np.inf), fine=resolved).default_bins
    results = {bins: xs.evaluate(data, bins=bins) for n in (count // 2, count, *FEWER) for bins in (n, 2 * n)}
    pairs = [(results[count // 2], default), (default, results[2 * count])]
    pairs += [(results[bins], results[2 * bins]) for bins in FEWER]
    return " | ".join(["", reaction, str(count), *("{:.1f} ({:.1f})".format(*shifts(*p)) for p in pairs), ""])


def main() -> None:
    names = ["Reaction", "Default bins", "Half to default", "Default to twice"]
    names += [f"{bins} to {2 * bins}" for bins in FEWER]
    print(f"| {' | '.join(names)} |\n|---|{'--:|' * (len(names) - 1)}")
    for reaction in sys.argv[1:] or REACTIONS:
        print(row(reaction).strip(), flush=True)


if __name__ == "__main__":
    main()
