import numpy as np
import pytest

from xsieve.inference.elimination import Factorisation, plan_fronts


def arrow(rng, blocks, own, shared):
    """Blocks with columns of their own, some that all share, and some of a neighbour's."""
    size = shared + blocks * own + 3
    columns = [
        np.r_[
            rng.choice(shared, rng.integers(shared + 1), replace=False),
            shared + number * own + np.arange(own + rng.integers(own) * (number < blocks - 1)),
        ]
        for number in range(blocks)
    ]
    relabel = rng.permutation(size)
    return [relabel[rng.permutation(found)] for found in columns], size


def fronts_in(fronts):
    return [found for front in fronts if front.block is None for found in (front, *fronts_in(front.children))]


@pytest.mark.parametrize(("blocks", "own", "shared"), [(1, 5, 1), (4, 3, 2), (30, 2, 6), (12, 70, 40)])
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_the_dense_inverse(blocks, own, shared, seed):
    rng = np.random.default_rng(seed)
    columns, size = arrow(rng, blocks, own, shared)
    columns.append(np.zeros(0, np.int64))
    diagonal = rng.uniform(0.1, 2, size)
    rows = [rng.normal(size=(7, len(found))) for found in columns]
    dense = np.diag(diagonal)
    for found, jacobian in zip(columns, rows, strict=True):
        dense[np.ix_(found, found)] += jacobian.T @ jacobian
    inverse, right, variances = np.linalg.inv(dense), rng.normal(size=(size, 4)), np.empty(size)

    factorisation = Factorisation(plan_fronts(columns, size), diagonal, lambda n: rows[n].T @ rows[n])

    np.testing.assert_allclose(factorisation.solve(right), inverse @ right, atol=1e-9)
    np.testing.assert_allclose(factorisation.solve(right[:, 0]), inverse @ right[:, 0], atol=1e-9)
    parts = dict(factorisation.inverse_blocks(variances))
    for number, found in enumerate(columns):
        np.testing.assert_allclose(parts[number], inverse[np.ix_(found, found)], atol=1e-9)
    np.testing.assert_allclose(variances, inverse.diagonal(), atol=1e-9)


def test_fronts_stay_as_small_as_the_blocks():
    columns, size = arrow(np.random.default_rng(0), 40, 100, 30)
    assert max(front.size for front in fronts_in(plan_fronts(columns, size))) < size / 8
