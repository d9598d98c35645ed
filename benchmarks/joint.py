"""Whole nuclei from your library, from little measured to much, and what is done with them."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import xsieve as xs
from benchmarks.harness import Cost, Row, api_cost, best_time

ENERGIES = np.linspace(1, 20, 100)


def run() -> Iterator[Row]:
    for target in ("Xe-129", "Co-59", "Zn") if xs.Library().paths else ():
        joint = xs.evaluate(target)
        used = sum(row.status != "left out" for row in joint.ledger)
        case = f"{target}: {len(joint)} reactions, {used:,} datasets"
        yield Row("`evaluate`", case, Cost(best_time(partial(xs.evaluate, target))))
        pair = partial(joint.covariance, f"{target}(n,inl)", f"{target}(n,2n)", ENERGIES)
        yield Row("`covariance` of two, 100 energies", target, api_cost(pair))
        yield Row("`draw`, 100 of all", target, api_cost(partial(joint.draw, 100, ENERGIES)))
        with tempfile.TemporaryDirectory() as folder:
            yield Row("`write_outputs`", target, Cost(best_time(partial(xs.write_outputs, joint, folder))))
            yield Row("`load`", target, api_cost(partial(xs.load, Path(folder) / "result.h5")))
