"""Reading the cross sections that CoH3 prints."""

import re

PRINT_OPTION = "-p10"
"""Cross sections (2) and the populations of discrete levels (8), which hold compound elastic scattering."""

Printed = dict[str, float]
"""Barn at one energy: `total`, `shape_elastic`, `reaction`, and after a decay calculation
`compound_elastic` and each open channel under its counts of n, p, a, d, t and h, such as `2 0 0 0 0 0`."""

_OPTICAL = re.compile(r"Total +Elastic +Reaction\n +Sigma\[mb\] *(\S+) +(\S+) +(\S+)\n")
# The neutron channel's table comes first, and starts with the target's ground state.
_GROUND_STATE = re.compile(r"DISCRETE LEVEL POPULATION\n#.*\n#.*\n.* (\S+)\n")
_PRODUCTION_TABLE = re.compile(r"GROUND STATE PRODUCTION\n(?:#.*\n)+((?: Production.*\n)*) +sum ")
_PRODUCTION = re.compile(r" Production +\S+ +(\S+) +\S+ +(\d+(?: +\d+){5})")


def parse_output(text: str) -> list[Printed]:
    """One entry an energy, in the deck's order. Raises ValueError for a table that is cut short."""
    results = []
    for block in text.split("TOTAL REACTION CROSS SECTION")[1:]:
        if not (optical := _OPTICAL.search(block)):
            raise ValueError("its table of total cross sections is incomplete")
        millibarn = dict(zip(("total", "shape_elastic", "reaction"), optical.groups(), strict=True))
        if (table := _PRODUCTION_TABLE.search(block)) and (ground_state := _GROUND_STATE.search(block)):
            millibarn["compound_elastic"] = ground_state[1]
            millibarn |= {" ".join(counts.split()): value for value, counts in _PRODUCTION.findall(table[1])}
        results.append({name: float(value) / 1000 for name, value in millibarn.items()})
    return results
