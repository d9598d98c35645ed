import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from tests.covariance import plain
from xsieve import InputError
from xsieve.covariance import Block, Covariance, frobenius_distance, kl_distance


def random_covariance(random, size=12):
    """With overlapping blocks, and its matrix built by hand."""
    diagonal = random.uniform(0.1, 2, size)
    matrix, blocks = np.diag(diagonal), []
    for _ in range(random.integers(4)):
        indices = (
            np.arange(size) if random.random() < 0.3 else random.permutation(size)[: random.integers(1, size)]
        )
        factor = random.normal(size=(len(indices), random.integers(1, 4)))
        matrix[np.ix_(indices, indices)] += factor @ factor.T
        blocks.append(Block(indices, factor))
    return Covariance(diagonal, tuple(blocks)), matrix


@given(st.integers(0, 10**6))
def test_every_operation_equals_the_dense_one(seed):
    random = np.random.default_rng(seed)
    (covariance, matrix), (other, other_matrix) = random_covariance(random), random_covariance(random)
    vector, weights = random.normal(size=12), sparse.random_array((5, 12), density=0.3, rng=random)
    full, inverse = weights.toarray(), np.linalg.inv(matrix)
    information, gradient = covariance.information(weights.T, vector)
    for ours, expected in [
        (covariance.dense(), matrix),
        (covariance.variance, np.diag(matrix)),
        (covariance.solve(vector), inverse @ vector),
        (covariance.solve(full.T), inverse @ full.T),
        (covariance.logdet(), np.linalg.slogdet(matrix)[1]),
        (covariance.scaled(vector).dense(), matrix * np.outer(vector, vector)),
        (covariance.project(weights), full @ matrix @ full.T),
        (covariance.project(full), full @ matrix @ full.T),
        (information, full @ inverse @ full.T),
        (gradient, full @ inverse @ vector),
        (
            (frobenius_distance(covariance, other), kl_distance(covariance, other)),
            plain.distances(matrix, other_matrix),
        ),
        (pickle.loads(pickle.dumps(covariance)).solve(vector), inverse @ vector),
    ]:
        assert_allclose(ours, expected, rtol=1e-10, atol=1e-10)


def test_samples_have_the_covariance():
    covariance, matrix = random_covariance(np.random.default_rng(0))
    assert covariance.rank > 0
    scale = np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
    assert_allclose(np.cov(covariance.sample(40_000).T) / scale, matrix / scale, atol=0.03)
    assert covariance.sample().shape == (12,)


def test_relative_errors_follow_the_estimate_and_absolute_ones_stay():
    covariance = Covariance(np.ones(2), (Block([0, 1], [0.2, 0.3]),), reference=np.array([2.0, 0.0]))
    assert_allclose(covariance.relative_to(np.array([4.0, 9.0])).factor.ravel(), [0.4, 0.3])


def test_a_matrix_too_large_for_memory_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"1,000,000 x 1,000,000 matrix takes 8,000\.0 GB"):
        Covariance(np.ones(1_000_000)).dense()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Covariance([1, 0]), "must be positive"),
        (lambda: Covariance([1, 1], (Block([0, 2], [1, 1]),)), "indices"),
        (lambda: Covariance([1, 1], (Block([0, 1], [1, np.nan]),)), "finite"),
        (lambda: Covariance([1, 1]).solve([1, 2, 3]), "of 2 points, not 3"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(InputError, match=message):
        make()
