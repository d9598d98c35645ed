"""The two-component exciton model of Koning and Duijvestijn, Nucl. Phys. A 744 (2004) 15.

A configuration is (particles, holes) of one kind of nucleon and then of the other, and `g` the two kinds'
single-particle densities. The states (i, j) have i proton pairs and j neutron pairs more than the first.
"""

import math

import numpy as np

from xsieve.support.arrays import FloatArray, IntArray
from xsieve.support.compiled import fast_kernel

PAIRS = 6
_FERMI_MEV = 38.0
_FADING_MEV = 0.5
_FACTORIALS = np.array([float(math.factorial(n)) for n in range(4 * PAIRS + 8)])
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_SPREAD = np.arange(-4.0, 5.0)
_SPREAD_WEIGHTS = 1 / np.cosh(_SPREAD / 2) ** 2


@fast_kernel
def _pauli(configuration: IntArray, g: FloatArray) -> float:
    energy = 0.0
    for kind in range(2):
        p, h = configuration[2 * kind], configuration[2 * kind + 1]
        energy += (max(p, h) ** 2 - (p * p + h * h + p + h) / 4) / g[kind]
    return energy


@fast_kernel
def _power(x: float, n: int) -> float:
    """For n below 32, in arithmetic that can be vectorised."""
    result = 1.0
    for bit in range(5):
        result, x = result * (x if n >> bit & 1 else 1.0), x * x
    return result


@fast_kernel
def multiply_by_well(out: FloatArray, excitons: int, energies: FloatArray, depths: FloatArray) -> None:
    """By the share of the states with one hole that a well of about this depth has room for."""
    if excitons == 1:
        for i in range(len(out)):
            if energies[i] >= depths[i]:
                out[i] /= 1 + math.exp((energies[i] - depths[i]) / _well_width(depths[i]))
        return
    lost, total = np.zeros(len(out)), np.zeros(len(out))
    for n in range(len(_SPREAD)):
        for i in range(len(out)):
            here = depths[i] + _SPREAD[n] * _well_width(depths[i])
            # Depths outside the well are left out gradually, or the spectra would jump with the energy.
            inside = min(max(0.5 + min(here, _FERMI_MEV - here) / _FADING_MEV, 0.0), 1.0)
            weight = _SPREAD_WEIGHTS[n] * inside * inside * (3 - 2 * inside)
            total[i] += weight
            lost[i] += weight * _power(max(1 - max(here, 0.0) / max(energies[i], 1e-300), 0.0), excitons - 1)
    for i in range(len(out)):
        out[i] *= 1 - lost[i] / total[i]


@fast_kernel
def _well_width(depth: float) -> float:
    return depth * (_FERMI_MEV - depth) / (2 * _FERMI_MEV)


@fast_kernel
def _multiply_by_density(
    out: FloatArray, configuration: IntArray, g: FloatArray, energies: FloatArray, depths: FloatArray
) -> None:
    p, h, q, k = configuration[0], configuration[1], configuration[2], configuration[3]
    n = p + h + q + k
    if min(p, h, q, k) < 0 or n == 0:
        out.fill(0.0)
        return
    ways = _FACTORIALS[p] * _FACTORIALS[h] * _FACTORIALS[q] * _FACTORIALS[k] * _FACTORIALS[n - 1]
    scale, blocked = _power(g[0], p + h) * _power(g[1], q + k) / ways, _pauli(configuration, g)
    for i in range(len(out)):
        density = scale * _power(energies[i] - blocked, n - 1)
        out[i] *= density if energies[i] > max(blocked, 0.0) else 0.0
    if h + k == 1 and len(depths):
        multiply_by_well(out, n, energies, depths)


@fast_kernel
def state_densities(
    configurations: IntArray, energies: FloatArray, g: FloatArray, depth: float
) -> FloatArray:
    """[configuration, energy], per MeV. A depth of 0 is a well without a bottom."""
    out, depths = np.ones((len(configurations), len(energies))), np.full(len(energies) * (depth > 0), depth)
    for n in range(len(out)):
        _multiply_by_density(out[n], configurations[n], g, energies, depths)
    return out


@fast_kernel
def collision_integrals(
    processes: IntArray, g: FloatArray, excitation: FloatArray, depths: FloatArray
) -> FloatArray:
    """[energy, process]: the number of final states, summed over the initial ones.

    A process is four configurations: what collides, what it becomes, what looks on, and the state whose Pauli
    energy the collision needs.
    """
    out, size = np.zeros((len(excitation), len(processes))), 2 * len(_POINTS) * len(excitation)
    shared, depth, values = np.empty((2, size)), np.empty(size), np.empty(size)
    owner = np.empty(2 * len(excitation), np.int64)
    for n in range(len(processes)):
        blocked, used = _pauli(processes[n, 2], g), 0
        low, hole = _pauli(processes[n, 3], g) - blocked, processes[n, 0, 0] + processes[n, 0, 2] == 0
        for i in range(len(excitation)):
            high = excitation[i] - blocked
            # A single hole's density has a step at the bottom of the well.
            middle = min(max(depths[i], low), high) if hole else high
            for start, half in ((low, (middle - low) / 2), (middle, (high - middle) / 2)):
                if half <= 0 or high <= low:
                    continue
                owner[used // len(_POINTS)] = i
                for point in range(len(_POINTS)):
                    at, energy = np.uintp(used + point), start + half * (1 + _POINTS[point])
                    shared[0, at], shared[1, at] = energy, excitation[i] - energy
                    values[at], depth[at] = half * _WEIGHTS[point], depths[i]
                used += len(_POINTS)
        for part in range(3):
            _multiply_by_density(values[:used], processes[n, part], g, shared[part // 2], depth)
        for panel in range(used // len(_POINTS)):
            total = 0.0
            for point in range(len(_POINTS)):
                total += values[np.uintp(panel * len(_POINTS) + point)]
            out[owner[panel], n] += total
    return out


@fast_kernel
def lifetimes(rates: FloatArray, emission: FloatArray) -> FloatArray:
    """The time spent in each state, as [energy, state].

    `rates[energy, state]` are of making a proton pair, of making a neutron pair, and of turning a proton
    pair into a neutron pair and the reverse. A state that is entered by exchange is not left by it.
    """
    out, entered = np.zeros(emission.shape), np.zeros(((PAIRS + 2) * PAIRS, 2))
    for e in range(len(out)):
        entered.fill(0.0)
        entered[0, 0] = 1.0
        for pairs in range(2 * PAIRS - 1):
            lowest, highest = max(0, pairs - PAIRS + 1), min(pairs, PAIRS - 1)
            for stage in range(2):
                for i in range(lowest, highest + 1):
                    j = pairs - i
                    state = i * PAIRS + j
                    rate = rates[e, state]
                    onwards = rate[0] + rate[1] + emission[e, state]
                    leaving = onwards + rate[2] + rate[3]
                    if onwards <= 0:
                        continue
                    if stage == 0:
                        if i > 0 and j < PAIRS - 1:
                            entered[state - PAIRS + 1, 0] += entered[state, 1] * rate[2] / leaving
                        if j > 0 and i < PAIRS - 1:
                            entered[state + PAIRS - 1, 0] += entered[state, 1] * rate[3] / leaving
                    else:
                        out[e, state] = entered[state, 0] / leaving
                        for kind, following in enumerate((state + PAIRS, state + 1)):
                            if kind == 0 or j < PAIRS - 1:
                                entered[following, 0] += out[e, state] * rate[kind]
                                entered[following, 1] += entered[state, 0] * rate[kind] / onwards
    return out
