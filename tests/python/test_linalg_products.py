"""NumPy's products other than matmul, and diagonals."""

import numpy as np
import pytest
from comparing import assert_same_programs, numbered

import brazen as bz

PRODUCTS = [
    lambda xp, a, b: xp.dot(a, b.mT),
    lambda xp, a, b: xp.dot(a[0], b[0, 0]),
    lambda xp, a, b: xp.dot(a[0, 0], b[0].T),
    lambda xp, a, b: a[0, 0].dot(b[1, 1]),
    lambda xp, a, b: xp.dot(a, b[0, 1, 2]),
    lambda xp, a, b: xp.dot(a[..., :0], b[0, :0]),
    lambda xp, a, b: xp.inner(a, b[0]),
    lambda xp, a, b: xp.vdot(a, b.mT),
    lambda xp, a, b: xp.vecdot(a, b[0]),
    lambda xp, a, b: xp.linalg.vecdot(a, b[:1], axis=-2),
    lambda xp, a, b: xp.outer(a[0], b[1]),
    lambda xp, a, b: xp.linalg.outer(a[0, 0], b[1, :, 0]),
    lambda xp, a, b: xp.kron(a, b[0]),
    lambda xp, a, b: xp.kron(a[0, :1], b[0, :0]),
    lambda xp, a, b: xp.linalg.matmul(a, b.mT),
    lambda xp, a, b: xp.linalg.tensordot(a, b, axes=([0, 2], [0, 2])),
    lambda xp, a, b: xp.einsum("ijk,ilk->jl", a, b),
]


def operands(dtype):
    a, b = numbered(2, 3, 4) % 7, numbered(4, 3, 2).T % 5
    if dtype.startswith("complex"):
        a, b = a + 1j * b, b - 2j * a[::-1]
    return a.astype(dtype), b.astype(dtype)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float64", "complex64"])
def test_products(dtype):
    a, b = operands(dtype)
    for product in PRODUCTS:
        actual = np.asarray(product(bz, bz.asarray(a), bz.asarray(b)))
        line = f"line {product.__code__.co_firstlineno}"
        np.testing.assert_array_equal(actual, product(np, a, b), line, strict=True)


@pytest.mark.any_device
def test_cross():
    assert_same_programs(
        [
            lambda xp, a, b: xp.cross(a.mT, b[0].T),
            lambda xp, a, b: xp.cross(a, b, axis=1),
            lambda xp, a, b: xp.linalg.cross(a, b[:1, :, :1], axis=-2),
        ],
        *operands("int32"),
    )


@pytest.mark.parametrize("axes", [(0, 1), (1, 0), (-2, -1), (2, 0), (0, 2)])
def test_diagonals(axes):
    x = numbered(3, 5, 4)
    for offset in 0, 1, -2, 4, -9, 2**31 - 1:
        assert np.array_equal(bz.diagonal(x, offset, *axes), np.diagonal(x, offset, *axes))
        assert np.array_equal(bz.asarray(x).trace(offset, *axes), x.trace(offset, *axes))
    assert bz.diagonal(x, -(2**63), *axes).size == 0


@pytest.mark.any_device
def test_spellings_of_diagonals():
    assert_same_programs(
        [
            lambda xp, x: xp.linalg.diagonal(x, offset=1),
            lambda xp, x: xp.linalg.trace(x, offset=-1),
            lambda xp, x: xp.linalg.trace(x, dtype="float64"),
            lambda xp, x: xp.diag(x[0], -1),
            lambda xp, x: xp.diag(x[0, 0], 2),
            lambda xp, x: xp.diag(x[0, 0] > 5, k=-1),
            lambda xp, x: xp.diag(x[0, 0, :0], 1),
        ],
        numbered(2, 3, 4, dtype="int8"),
    )


def test_a_diagonal_is_a_read_only_view():
    x = bz.zeros((3, 3))
    diagonal = x.diagonal()
    x[1, 1] = 5
    assert diagonal.numpy().tolist() == [0, 5, 0]
    with pytest.raises(ValueError, match="cannot be written to"):
        diagonal[0] = 1


def test_dot_follows_amp_as_matmul_does():
    x = bz.ones((4, 4))
    with bz.flag_scope(amp_level=5):
        assert bz.dot(x, x).dtype == bz.vecdot(x, x).dtype == (x @ x).dtype == bz.float16


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: bz.dot(x, x), r"dot: .* are 3 and 2"),
        (lambda x: bz.inner(x, x.T), r"inner: .* are 3 and 2"),
        (lambda x: bz.vecdot(x, x[:, :1]), r"vecdot: .* are 3 and 1"),
        (lambda x: bz.vecdot(x, 2.0), "vecdot: axis -1"),
        (lambda x: bz.vdot(x, x[0]), r"vdot: .* are 6 and 3"),
        (lambda x: bz.cross(x, x, axis=0), "must have extent 3"),
        (lambda x: bz.diagonal(x[0]), "at least 2 axes"),
        (lambda x: bz.trace(x, 0, 1, -1), "must differ"),
        (lambda x: bz.diag(x[None]), "1 or 2 axes"),
        (lambda x: bz.diag(x[0], 2**62), "too large"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(bz.ones((2, 3)))
