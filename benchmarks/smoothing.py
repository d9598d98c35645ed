"""FBET beside the dense formula."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import xsieve as xs
from benchmarks.harness import Row, api_cost, best_time
from tests.covariance import plain
from xsieve.simulation.correlated import correlated_experiments


def run() -> Iterator[Row]:
    for size in (304, 3000, 30_000, 1_000_000):
        data, _, truth = correlated_experiments(points=size // 8)
        case, memory = f"{size:,} points", "< 500 MB" if size == 1_000_000 else ""
        for feature, covariance in (("fbet, diagonal B", "diagonal"), ("fbet, given correlated B", truth)):
            cost = api_cost(partial(xs.fbet, data, covariance=covariance))
            if size > 3000:
                yield Row(feature, case, cost, target=memory)
                continue
            result = xs.fbet(data, covariance=covariance)
            points = np.log(data.energy), data.value, np.log(result.energy)
            matrices = result.prior_mean, result.prior_covariance, result.data_covariance.dense()
            dense = best_time(partial(plain.fbet, *points, *matrices))
            yield Row(feature, case, cost, "dense Eq. 8-9", dense, ">= 200" if size == 3000 else "")
        yield Row("fbet, estimating B too", case, api_cost(partial(xs.fbet, data)), target=memory)
