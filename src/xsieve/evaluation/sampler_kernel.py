"""Gibbs sampling of the curve, its prior's scales, and each experiment's spreads and outliers.

Cells come sorted by experiment. Correlated errors are integrated out by Woodbury's identity, so a
sweep costs time linear in the number of cells.
"""

import math
from typing import NamedTuple

import numpy as np

from xsieve.arrays import FloatArray, IntArray
from xsieve.compiled import fast_kernel

# Student's t for uncorrelated errors; (5 + 1) / 2 is whole, which makes its gamma draw a product.
_FREEDOM = 5.0
# An experiment's log spreads: Student's t about the population's, and correlated with each other.
_SPREAD_WIDTH = 0.7
_SPREAD_FREEDOM = 5.0
_SPREAD_CORRELATION = 0.4
_POPULATION_WIDTH = 0.8


class Problem(NamedTuple):
    bounds: IntArray
    """Experiment e has the cells from bounds[e] to bounds[e + 1]."""
    target: FloatArray
    first_node: IntArray
    width: IntArray
    band: FloatArray
    """A cell's sensitivity to `width` nodes from `first_node` on."""
    variances: FloatArray
    columns: FloatArray
    ranks: IntArray
    kinds: IntArray
    log_typical: FloatArray
    precisions: FloatArray
    """One prior precision of the nodes for each choice of the prior's scales."""
    log_priors: FloatArray
    """Of each choice, with half the log determinant of its precision."""
    neighbours: IntArray


class State(NamedTuple):
    log_spreads: FloatArray
    log_population: FloatArray
    weights: FloatArray
    choice: IntArray


class Trace(NamedTuple):
    means: FloatArray
    """Each sweep's conditional mean of the nodes."""
    choices: IntArray
    log_spreads: FloatArray
    """Summed over the sweeps, as are the next three."""
    log_population: FloatArray
    vector: FloatArray
    matrix: FloatArray
    snapshots: FloatArray
    """S' B^-1 S at the last sweep of each of some equal stretches of the sweeps."""


@fast_kernel
def _cholesky(matrix: FloatArray, size: int) -> float:
    """In place, of the lower triangle. Returns half the log determinant."""
    half_logdet = 0.0
    for i in range(size):
        row = matrix[i]
        for j in range(i + 1):
            other = matrix[j]
            rest = row[j]
            for k in range(j):
                rest -= row[k] * other[k]
            row[j] = rest / other[j] if j < i else math.sqrt(max(rest, 1e-12))
        half_logdet += math.log(row[i])
    return half_logdet


@fast_kernel
def _forward(factor: FloatArray, vector: FloatArray, size: int) -> float:
    """Solve L x = vector in place. Returns x'x."""
    square = 0.0
    for i in range(size):
        row = factor[i]
        rest = vector[i]
        for k in range(i):
            rest -= row[k] * vector[k]
        vector[i] = rest / row[i]
        square += vector[i] ** 2
    return square


@fast_kernel
def _backward(factor: FloatArray, vector: FloatArray, size: int) -> None:
    """Solve L' x = vector in place."""
    for i in range(size - 1, -1, -1):
        row = factor[i]
        solved = vector[i] / row[i]
        vector[i] = solved
        for k in range(i):
            vector[k] -= row[k] * solved


@fast_kernel
def _log_likelihood(
    problem: Problem,
    state: State,
    experiment: int,
    residual: FloatArray,
    precision: FloatArray,
    factor: FloatArray,
    projection: FloatArray,
    spread: FloatArray,
) -> float:
    """Of one experiment. Leaves the cells' `precision`, L with L L' = spreads^-2 + U' D^-1 U in
    `factor`, and L^-1 U' D^-1 residual in `projection`."""
    rank, columns, variances, weights = (
        problem.ranks[experiment],
        problem.columns,
        problem.variances,
        state.weights,
    )
    for kind in range(len(spread)):
        spread[kind] = math.exp(2 * state.log_spreads[experiment, kind])
    total, product = 0.0, 1.0
    for i in range(rank):
        kind = problem.kinds[experiment, i]
        total -= state.log_spreads[experiment, kind]
        projection[i] = 0.0
        for j in range(i):
            factor[i, j] = 0.0
        factor[i, i] = 1 / spread[kind]
    for cell in range(problem.bounds[experiment], problem.bounds[experiment + 1]):
        variance = 0.0
        for kind in range(len(spread)):
            variance += variances[cell, kind] * spread[kind]
        precision[cell] = weights[cell] / variance
        total -= 0.5 * precision[cell] * residual[cell] ** 2
        product *= variance  # One logarithm serves many cells.
        if not 1e-150 < product < 1e150:
            total, product = total - 0.5 * math.log(product), 1.0
        for i in range(rank):
            weighted = precision[cell] * columns[cell, i]
            if weighted != 0.0:
                projection[i] += weighted * residual[cell]
                for j in range(i + 1):
                    factor[i, j] += weighted * columns[cell, j]
    total -= 0.5 * math.log(product) + _cholesky(factor, rank)
    return total + 0.5 * _forward(factor, projection, rank)


@fast_kernel
def _add_information(
    problem: Problem,
    experiment: int,
    precision: FloatArray,
    factor: FloatArray,
    projection: FloatArray,
    overlap: FloatArray,
    matrix: FloatArray,
    vector: FloatArray,
) -> None:
    """Add one experiment's S' B^-1 S (lower triangle) and S' B^-1 target."""
    rank, band, columns = problem.ranks[experiment], problem.band, problem.columns
    start, stop = problem.bounds[experiment], problem.bounds[experiment + 1]
    low, high = len(vector), 0
    for cell in range(start, stop):
        low = min(low, problem.first_node[cell])
        high = max(high, problem.first_node[cell] + problem.width[cell])
    for i in range(rank):
        for node in range(high - low):
            overlap[i, node] = 0.0
    for cell in range(start, stop):
        first = problem.first_node[cell]
        for a in range(problem.width[cell]):
            weighted = precision[cell] * band[cell, a]
            vector[first + a] += weighted * problem.target[cell]
            for b in range(a + 1):
                matrix[first + a, first + b] += weighted * band[cell, b]
            for i in range(rank):
                overlap[i, first + a - low] += weighted * columns[cell, i]
    for i in range(rank):
        own = overlap[i]
        for j in range(i):
            earlier, coefficient = overlap[j], factor[i, j]
            for node in range(high - low):
                own[node] -= coefficient * earlier[node]
        for node in range(high - low):
            scaled = own[node] / factor[i, i]
            own[node] = scaled
            vector[low + node] -= scaled * projection[i]
            row = matrix[low + node, low:]
            for other in range(node + 1):
                row[other] -= scaled * own[other]


@fast_kernel
def _log_evidence(
    problem: Problem,
    choice: int,
    matrix: FloatArray,
    vector: FloatArray,
    factor: FloatArray,
    half: FloatArray,
) -> float:
    """Of a choice of prior, the curve integrated out. Leaves the posterior precision's L and L^-1 vector."""
    prior = problem.precisions[choice]
    for i in range(len(vector)):
        half[i] = vector[i]
        for j in range(i + 1):
            factor[i, j] = prior[i, j] + matrix[i, j]
    total = problem.log_priors[choice] - _cholesky(factor, len(vector))
    return total + 0.5 * _forward(factor, half, len(vector))


@fast_kernel
def _log_spread_prior(problem: Problem, state: State, experiment: int) -> float:
    count = len(state.log_population) - 1
    total = square = 0.0
    for kind in range(1, count + 1):
        typical = problem.log_typical[experiment, kind] + state.log_population[kind]
        distance = (state.log_spreads[experiment, kind] - typical) / _SPREAD_WIDTH
        total += distance
        square += distance**2
    shrink = _SPREAD_CORRELATION / (1 + (count - 1) * _SPREAD_CORRELATION)
    mahalanobis = (square - shrink * total**2) / (1 - _SPREAD_CORRELATION)
    return -0.5 * (_SPREAD_FREEDOM + count) * math.log1p(mahalanobis / _SPREAD_FREEDOM)


@fast_kernel
def _update_population(problem: Problem, state: State, normal: FloatArray, uniform: FloatArray) -> None:
    experiments = len(problem.ranks)
    for kind in range(1, len(state.log_population)):
        old = state.log_population[kind]
        new = old + 1.2 * normal[kind] / math.sqrt(experiments + 2)
        change = 0.5 * (old**2 - new**2) / _POPULATION_WIDTH**2
        for experiment in range(experiments):
            change -= _log_spread_prior(problem, state, experiment)
        state.log_population[kind] = new
        for experiment in range(experiments):
            change += _log_spread_prior(problem, state, experiment)
        if math.log(uniform[kind]) > change:
            state.log_population[kind] = old


@fast_kernel
def run_sweeps(problem: Problem, state: State, trace: Trace, random: np.random.Generator) -> None:
    """Advance `state` by as many sweeps as `trace` has rows."""
    sweeps, nodes = trace.means.shape
    cells, most = problem.columns.shape
    experiments, kinds = state.log_spreads.shape
    matrix, vector = np.empty((nodes, nodes)), np.empty(nodes)
    posterior, rival = np.empty((nodes, nodes)), np.empty((nodes, nodes))
    curve, rival_half = np.empty(nodes), np.empty(nodes)
    factor, overlap, projection = np.empty((most, most)), np.empty((most, nodes)), np.empty(most)
    precision, residual = np.empty(cells), np.empty(cells)
    spread, normal, uniform = np.empty(kinds), np.empty(kinds), np.empty(kinds)
    stretch = sweeps // len(trace.snapshots)

    for sweep in range(sweeps):
        for i in range(nodes):
            vector[i] = 0.0
            for j in range(i + 1):
                matrix[i, j] = 0.0
        for e in range(experiments):
            _log_likelihood(problem, state, e, problem.target, precision, factor, projection, spread)
            _add_information(problem, e, precision, factor, projection, overlap, matrix, vector)

        proposed = problem.neighbours[state.choice[0], int(random.random() * problem.neighbours.shape[1])]
        change = _log_evidence(problem, proposed, matrix, vector, rival, rival_half)
        change -= _log_evidence(problem, state.choice[0], matrix, vector, posterior, curve)
        if math.log(random.random()) < change:
            state.choice[0] = proposed
            posterior, rival, curve, rival_half = rival, posterior, rival_half, curve
        mean = trace.means[sweep]
        for i in range(nodes):
            mean[i] = curve[i]
            curve[i] += random.standard_normal()
        _backward(posterior, mean, nodes)
        _backward(posterior, curve, nodes)
        for cell in range(cells):
            residual[cell] = problem.target[cell]
            for a in range(problem.width[cell]):
                residual[cell] -= problem.band[cell, a] * curve[problem.first_node[cell] + a]

        for e in range(experiments):
            current = _log_likelihood(problem, state, e, residual, precision, factor, projection, spread)
            current += _log_spread_prior(problem, state, e)
            # One kind of spread a sweep, then all together.
            for together in range(2):
                step = random.standard_normal()
                for kind in range(1, kinds):
                    normal[kind] = state.log_spreads[e, kind]
                    if together or kind == 1 + sweep % (kinds - 1):
                        state.log_spreads[e, kind] += step * (0.7 if together else 1.0)
                trial = _log_likelihood(problem, state, e, residual, precision, factor, projection, spread)
                trial += _log_spread_prior(problem, state, e)
                if math.log(random.random()) < trial - current:
                    current = trial
                    continue
                for kind in range(1, kinds):
                    state.log_spreads[e, kind] = normal[kind]
                if together:
                    _log_likelihood(problem, state, e, residual, precision, factor, projection, spread)

            rank = problem.ranks[e]
            for i in range(rank):
                projection[i] += random.standard_normal()
            _backward(factor, projection, rank)
            for cell in range(problem.bounds[e], problem.bounds[e + 1]):
                rest = residual[cell]
                for i in range(rank):
                    rest -= problem.columns[cell, i] * projection[i]
                gamma = -math.log((1 - random.random()) * (1 - random.random()) * (1 - random.random()))
                state.weights[cell] = 2 * gamma / (_FREEDOM + rest**2 * precision[cell] / state.weights[cell])

        for kind in range(kinds):
            normal[kind], uniform[kind] = random.standard_normal(), random.random()
        _update_population(problem, state, normal, uniform)

        trace.choices[sweep] = state.choice[0]
        for kind in range(kinds):
            trace.log_population[kind] += state.log_population[kind]
            for e in range(experiments):
                trace.log_spreads[e, kind] += state.log_spreads[e, kind]
        for i in range(nodes):
            trace.vector[i] += vector[i]
            for j in range(i + 1):
                trace.matrix[i, j] += matrix[i, j]
                trace.snapshots[sweep // stretch, i, j] = matrix[i, j]
