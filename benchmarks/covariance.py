"""The covariance estimators and the pseudo-measurement bootstrap."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import xsieve as xs
from benchmarks.harness import EXFOR, Row, api_cost, best_time, command_cost
from tests.covariance import plain
from xsieve.covariance import METHODS
from xsieve.covariance.pseudo import pseudo_estimate
from xsieve.covariance.quality import pseudo_bootstrap
from xsieve.simulation.correlated import correlated_experiments


def run() -> Iterator[Row]:
    for points in (15, 375, 3750):
        data = correlated_experiments(points=points).data
        for method in METHODS:
            cost = api_cost(partial(xs.estimate_covariance, data, method), budget=0.2)
            yield Row(f"estimate_covariance, {method}", f"{len(data):,} points", cost)

    random = np.random.default_rng(0)
    for size in (11, 399, 3990, 1_000_000):
        # Both sides start from the finished estimate: its regression is no part of the bootstrap.
        estimate = pseudo_estimate(correlated_experiments(experiments=1, points=size).data)
        cost = api_cost(partial(pseudo_bootstrap, estimate, 30, random))
        feature, case = "pseudo-measurement bootstrap", f"{size:,} points, 30 replicates"
        if size > 399:
            yield Row(feature, case, cost, target="< 1 GB")
        else:
            dense = best_time(
                partial(plain.slides_bootstrap, estimate.covariance().dense(), 1, 1, 30, random)
            )
            yield Row(feature, case, cost, "dense form", dense, ">= 50" if size == 399 else "")
    cost = api_cost(partial(xs.covariance_quality, correlated_experiments().data))
    yield Row("covariance_quality, likelihood", "120 points, 30 replicates", cost)

    if EXFOR.is_dir():
        for reaction in ("Mn-55(n,2n)", "Sn-124(n,tot)", "Sm-144(n,tot)"):
            data = xs.read(EXFOR, reaction=reaction)
            case = f"{reaction}, {len(data):,} points"
            yield Row(
                "estimate_covariance, likelihood", case, api_cost(partial(xs.estimate_covariance, data))
            )
            cost = command_cost("covariance", EXFOR, "--reaction", reaction, repeats=2)
            yield Row("xsieve covariance", case, cost, target="< 1 GB")
