"""First and second derivatives of linear algebra, against finite differences."""

import numpy as np
import pytest
from differences import check_differences

import brazen as bz
from brazen import linalg


def spread(x):
    """With singular values and eigenvalues that are well apart."""
    rows, columns = x.shape[-2:]
    return x + np.eye(rows, columns) * np.arange(1.0, columns + 1)


def hermitian(x):
    return spread(x) @ bz.conj(spread(x).mT) / 4


def joined(*arrays):
    """As one real vector."""
    flat = bz.concat([bz.reshape(each, -1) for each in arrays])
    return bz.concat([bz.real(flat), bz.imag(flat)])


def eigenpairs(values, vectors):
    """Whatever the phases of the vectors."""
    return joined(values, vectors * bz.conj(vectors[..., :1, :]))


def singular_triples(x, full_matrices=False):
    u, s, vh = linalg.svd(spread(x), full_matrices=full_matrices)
    return joined(s, u[..., : s.shape[-1], None] * vh[..., None, : s.shape[-1], :])


SQUARE, TALL, WIDE = (2, 3, 3), (2, 4, 3), (3, 4)
CASES = {
    "solve": (lambda x: linalg.solve(spread(x[..., :3, :]), x[0, :3, :2]), TALL),
    "solve a vector": (lambda x: linalg.solve(spread(x), x[0, 0]), SQUARE),
    "solve by one matrix": (lambda x: linalg.solve(spread(x[0]), x), SQUARE),
    "inv": (lambda x: linalg.inv(spread(x)), SQUARE),
    "det": (lambda x: linalg.det(spread(x)) / 4, SQUARE),
    "slogdet": (lambda x: joined(*linalg.slogdet(spread(x))), SQUARE),
    "cholesky": (lambda x: linalg.cholesky(hermitian(x)), SQUARE),
    "cholesky upper": (lambda x: linalg.cholesky(hermitian(x), upper=True), SQUARE),
    "matrix_power": (lambda x: linalg.matrix_power(spread(x), -3), SQUARE),
    "eigh": (lambda x: eigenpairs(*linalg.eigh(hermitian(x))), SQUARE),
    "eigvalsh": (lambda x: linalg.eigvalsh(hermitian(x), "U"), SQUARE),
    "eig": (lambda x: eigenpairs(*linalg.eig(spread(x))), SQUARE),
    "eig of a turn": (lambda x: eigenpairs(*linalg.eig(x + np.array([[0, 2], [-2, 0]]))), (2, 2)),
    "eigvals": (lambda x: linalg.eigvals(spread(x)), SQUARE),
    "svd tall": (singular_triples, TALL),
    "svd wide": (singular_triples, WIDE),
    "svd complete": (lambda x: singular_triples(x, True), WIDE),
    "svdvals": (lambda x: linalg.svdvals(spread(x)), TALL),
    "qr tall": (lambda x: joined(*linalg.qr(spread(x))), TALL),
    "qr wide": (lambda x: joined(*linalg.qr(spread(x))), WIDE),
    "qr triangle": (lambda x: linalg.qr(spread(x), mode="r"), TALL),
    "pinv tall": (lambda x: linalg.pinv(spread(x)), TALL),
    "pinv wide": (lambda x: linalg.pinv(spread(x)), WIDE),
    "pinv of rank 2": (lambda x: linalg.pinv(spread(x[0, :, :2]) @ spread(x[1, :2]), 1e-9), TALL),
    "lstsq": (lambda x: joined(*linalg.lstsq(spread(x[0]), x[1])), TALL),
    "vector_norm": (lambda x: joined(*(linalg.norm(x, p, 1) for p in (2, 3, 0.5, np.inf))), WIDE),
    "matrix_norm": (lambda x: joined(*(linalg.norm(spread(x), p) for p in (1, 2, "nuc"))), WIDE),
    "products": (lambda x: joined(bz.cross(x[0], x[1]), bz.vecdot(x, x[0]), x.trace()), SQUARE),
    "diag": (lambda x: bz.diag(bz.diag(x, 1), -1), WIDE),
}


@pytest.mark.parametrize("name", CASES)
def test_real_matrices(name):
    function, shape = CASES[name]
    check_differences(lambda x: joined(function(x)), shape)


@pytest.mark.parametrize("name", CASES)
def test_complex_matrices(name):
    function, shape = CASES[name]
    check_differences(lambda real, imag: joined(function(real + 1j * imag)), shape, shape)


@pytest.mark.any_device
def test_log_density_of_a_gaussian():
    values, point = np.array([[2.0, 0.5], [0.5, 1.0]]), np.array([1.0, -2.0])
    x = bz.asarray(values)
    gradient = bz.grad(bz.dot(point, linalg.solve(x, point)) + linalg.slogdet(x).logabsdet, x)
    weights = np.linalg.solve(values, point)
    np.testing.assert_allclose(gradient, np.linalg.inv(values) - np.outer(weights, weights))


def test_determinants_of_singular_matrices():
    x = bz.asarray(np.array([[[1.0, 2], [2, 4]], [[0, 0], [0, 3]], [[0, 0], [0, 0]]]))
    cofactors = [[[4, -2], [-2, 1]], [[3, 0], [0, 0]], [[0, 0], [0, 0]]]
    np.testing.assert_allclose(bz.grad(linalg.det(x), x), cofactors, atol=1e-14)
    with pytest.raises(linalg.LinAlgError, match="singular"):
        bz.grad(linalg.slogdet(x).logabsdet, x)


def test_equal_values_matter_only_to_their_vectors():
    x = bz.eye(3, dtype="float64")
    for y in linalg.eigh(x).eigenvalues, linalg.svd(x).S, linalg.eig(x).eigenvalues:
        np.testing.assert_allclose(bz.grad(bz.real(y), x), np.eye(3))
    np.testing.assert_allclose(bz.grad(linalg.pinv(x), x), -np.ones((3, 3)))
    assert not np.isfinite(bz.grad(linalg.eigh(x).eigenvectors, x)).all()


@pytest.mark.parametrize("order", [2, 1, 3, 0.5])
def test_the_norm_of_zeros_has_a_gradient_of_zeros(order):
    x = bz.zeros(3)
    assert bz.grad(linalg.norm(x, order), x).numpy().tolist() == [0, 0, 0]


def test_what_is_arbitrary_has_no_gradient():
    x = bz.asarray(np.random.default_rng(0).standard_normal((4, 3)))
    for basis in linalg.svd(x).U, linalg.qr(x, mode="complete").Q:
        with pytest.raises(ValueError, match="only complete a basis"):
            bz.grad(basis, x)
    z = x[:3] + 1j * x[1:]
    for vectors in linalg.eigh(hermitian(z))[1], linalg.eig(z)[1], linalg.svd(z).U:
        with pytest.raises(ValueError, match="phases"):
            bz.grad(bz.real(vectors), x)


@pytest.mark.parametrize(
    ("size", "dtype"), [(1e-25, "float32"), (1e25, "float32"), (1e200, "float64")]
)
def test_cofactors_of_a_determinant_that_is_out_of_range(size, dtype):
    x = bz.asarray(np.eye(2) * size, dtype)
    np.testing.assert_allclose(bz.grad(linalg.det(x), x).numpy(), np.eye(2) * size, rtol=1e-6)
