"""complex64 and complex128, against NumPy."""

import itertools

import numpy as np
import pytest
from comparing import assert_matches, assert_same_programs
from differences import check_differences

import brazen as bz

DTYPES = ["complex64", "complex128"]
MATHS = [
    *("sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan"),
    *("sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "acosh", "atanh"),
]


def sample(*shape, dtype="complex128", seed=0):
    generator = np.random.default_rng(seed)
    return (generator.normal(size=shape) + 1j * generator.normal(size=shape)).astype(dtype)


def whole(*shape, dtype="complex128"):
    """Values on which every order of arithmetic gives the same bits."""
    return np.round(4 * sample(*shape, dtype=dtype)) + 0


def grid(parts, dtype):
    return np.array([complex(*each) for each in itertools.product(parts, parts)]).astype(dtype)


def assert_close(actual, expected, ulps=4):
    """Relative to the size of the whole number."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    limits = np.finfo(expected.dtype)
    np.testing.assert_allclose(actual.numpy(), expected, ulps * limits.eps, ulps * limits.tiny)


@pytest.mark.any_device
@pytest.mark.parametrize("dtype", DTYPES)
def test_elements_move_whole(dtype):
    programs = [
        lambda xp, z: z.T,
        lambda xp, z: z[::-1, 1::2],
        lambda xp, z: z[[2, 0, 0]],
        lambda xp, z: z[z.real > 0],
        lambda xp, z: xp.concat([z, z[:1] * 2]),
        lambda xp, z: xp.stack([z, -z], axis=-1)[1:] + 1,
        lambda xp, z: xp.roll(z, 3, axis=1),
        lambda xp, z: xp.pad(z, 1, constant_values=2j),
        lambda xp, z: xp.where(z.imag < 0, z, 1 - 2j),
        lambda xp, z: xp.cumsum(z, axis=1),
        lambda xp, z: xp.cumprod(z, axis=0),
        lambda xp, z: z.astype("bool"),
    ]
    assert_same_programs(programs, whole(3, 37, dtype=dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_arithmetic_and_reductions(dtype):
    programs = [
        lambda xp, z: z * z[0] - 2j,
        lambda xp, z: 3 - xp.conj(z) / 2,
        lambda xp, z: z**3,
        lambda xp, z: z == z[1],
        lambda xp, z: z.sum(axis=0),
        lambda xp, z: z.sum(),
        lambda xp, z: z[:, :3].prod(axis=1),
        lambda xp, z: z[:0].prod(),
        lambda xp, z: z - z.sum(axis=1, keepdims=True),
        lambda xp, z: z @ z.T,
        lambda xp, z: z.real @ z[0],
        lambda xp, z: xp.einsum("ij,kj->k", z, z),
    ]
    assert_same_programs(programs, whole(40, 37, dtype=dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_rounded_arithmetic(dtype):
    a, b = sample(50, dtype=dtype), sample(50, dtype=dtype, seed=1)
    x, y, huge = bz.asarray(a), bz.asarray(b), float(np.finfo(dtype).max) / 16
    assert_close(x / y, a / b)
    assert_close((x * huge) / (y * huge), a / b)
    assert_close(x**y, (a.astype(np.clongdouble) ** b).astype(dtype), 16)
    assert_close(x**-2, a**-2)
    assert_close(abs(x * huge), abs(a * huge))
    assert_close(bz.sign(x), np.sign(a))
    assert_close(bz.angle(x), np.angle(a))
    assert_close(x.var(), a.var())
    assert_close((x + 1).mean(), (a + 1).mean())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", MATHS)
def test_maths_over_the_plane(name, dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.tiny * 4, 1e-9, 0.3, 0.6, 0.8, 1, 1.7, 25, np.log(limits.max) + 0.2, 1e9]
    sizes += [limits.max * 0.9, np.inf]
    z = grid([*sizes, *(-float(size) for size in sizes), np.nan], dtype)
    wide = z.astype(np.clongdouble)
    with np.errstate(all="ignore"):
        if name == "log1p":  # NumPy's adds 1 first.
            exact = np.where(abs(wide) < 1e-8, wide - wide**2 / 2, np.log(_plus_one(wide)))
        elif name == "expm1":
            exact = np.where(abs(wide) < 1, np.expm1(wide), np.exp(wide) - 1)
        else:
            exact = getattr(np, name)(wide)
        expected = exact.astype(dtype)
    actual = getattr(bz, name)(z).numpy()
    is_finite = np.isfinite(expected)
    assert_close(bz.asarray(actual[is_finite]), expected[is_finite])
    for part in (np.real, np.imag):
        # C leaves the sign of the other part open where one is NaN.
        got, wanted = (
            np.where(np.isnan(expected), abs(part(v)), part(v)) for v in (actual, expected)
        )
        np.testing.assert_allclose(got[~is_finite], wanted[~is_finite], 4 * limits.eps)


def _plus_one(z):
    moved = z.copy()
    moved.real += 1  # A complex 1 would lose the sign of a zero.
    return moved


@pytest.mark.parametrize("name", [*MATHS, "abs", "sign", "angle", "conj"])
def test_gradients_of_maths(name):
    def function(x, y):
        result = getattr(bz, name)(x - 1j * y)
        return result.real + 2 * result.imag

    check_differences(function, (3,), (3,))


def test_gradients_through_arrays():
    def function(x, y):
        z = x + 1j * y
        z[1:, 0] = z[0, 1:] / z[2, :2]
        w = bz.cumprod(z[[0, 2, 2]], axis=1) @ bz.concat([z[:1], z[1:] ** 2]).T
        return abs(w.prod(axis=0) + z[0] ** z[1])

    check_differences(function, (3, 3), (3, 3))


def test_the_gradient_for_a_complex_target_points_uphill():
    z = bz.asarray([3 + 4j, 0])
    assert_matches(bz.grad(abs(z).sum(), z), np.array([0.6 + 0.8j, 0], np.complex64))


def test_gradients_of_powers_at_zero():
    t, z = bz.zeros(1), bz.asarray([0j])
    assert_matches(bz.grad((1j**t).imag, t), np.float32([np.pi / 2]), ulps=2)
    assert_matches(bz.grad((z ** bz.arange(4)).real, z), np.complex64([1]))
    bases = np.array([0, np.inf, np.nan, 3j])
    assert_matches(bases ** bz.asarray([0j]), np.ones(4, complex))


def test_the_parts_are_views():
    def program(xp, given):
        z = given.copy()
        real, corner = z.real, z[1:].imag[:, 0]
        z[0] = 7j
        corner += 1
        z.imag[2, [0, 3]] = [5, 6]
        z.real[z.imag < 0] = 0
        z.imag = z.imag * 2
        z[1].real = z[1].imag
        return xp.concat([z, real, corner[None, [0, 1, 0, 1]]])

    assert_same_programs([program], whole(3, 4))


def test_a_chain_is_one_kernel():
    z = bz.asarray(sample(1000))
    assert len(bz.explain(bz.exp(z * z + 1j) / 2).kernels) == 1


def test_promotion():
    single, double = bz.ones(2), bz.ones(2, "float64")
    assert (single * 1j).dtype == (bz.arange(2) * 1j).dtype == bz.asarray([1j]).dtype == "complex64"
    assert (double * 1j).dtype == (single * 1j + double).dtype == "complex128"
    assert (single.float16() * 1j).dtype == bz.result_type(bz.complex64, bz.int64) == "complex64"
    assert bz.finfo(bz.complex64).dtype == "float32"
    assert complex(bz.asarray(1 + 2j)) == bz.asarray([1 + 2j]).item() == 1 + 2j


def test_printing():
    assert repr(bz.asarray([1 - 2.5j, 10j])) == "Array([ 1.0-2.5j, 0.0+10.0j], dtype=complex64)"


@pytest.mark.parametrize(
    "call",
    [
        lambda z: z.astype("float32"),
        lambda z: z < 1,
        lambda z: z % 2,
        lambda z: z.max(),
        lambda z: float(z[0]),
        lambda z: bz.floor(z),
        lambda z: bz.softmax(z),
        lambda z: bz.arange(1j),
        lambda z: bz.grad(z.sum(), z),
        lambda z: z.real.__setitem__(0, 1j),
        lambda z: z.real.__iadd__(z),
        lambda z: bz.elementwise("x + 1", "x")(z),
        lambda z: bz.code((2,), "float32", [z], cpu_src="@out(0) = 1;"),
        lambda z: bz.nn.conv1d(z[None, None], z[None, None]),
    ],
)
def test_an_imaginary_part_is_never_dropped(call):
    with pytest.raises(TypeError, match=r"complex|imaginary"):
        call(bz.asarray([1 + 2j, 3j]))
