"""The element-wise functions that are composites, and comparisons within a tolerance."""

import numpy as np
import pytest
from comparing import FLOATS, assert_all_match, assert_matches, assert_same_programs, edge_values
from differences import check_differences
from measuring import growth

import brazen as bz


def over_the_range(dtype):
    """Both signs of every magnitude, ordinary values and those at the edges."""
    generator = np.random.default_rng(0)
    limits = np.finfo(dtype)
    spread = np.exp2(generator.uniform(limits.minexp - limits.nmant, limits.maxexp - 1, 2000))
    parts = [spread, -spread, generator.normal(0, 3, 2000), edge_values(dtype)]
    return np.concatenate(parts).astype(dtype)


def exact_sinc(x):
    pi = 4 * np.arctan(np.longdouble(1))
    sine = np.sin(pi * (x - np.rint(x))) * (1 - 2 * (np.rint(x) % 2))
    return np.where(x == 0, 1, sine / (pi * x)) + 0


REFERENCES = {
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "cbrt": np.cbrt,
    "sinc": exact_sinc,
    "deg2rad": np.deg2rad,
    "radians": np.deg2rad,
    "rad2deg": np.rad2deg,
    "degrees": np.rad2deg,
}


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_are_accurate_everywhere(dtype):
    values = over_the_range(dtype)
    x = bz.asarray(values)
    assert_all_match(
        (
            (name, getattr(x, name)(), exact(values.astype(np.longdouble)).astype(dtype))
            for name, exact in REFERENCES.items()
        ),
        ulps=3,
    )


@pytest.mark.any_device
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exact_values(dtype):
    roots = np.array([*range(-255, 256), -0.0, 0.125, np.inf, -np.inf], dtype)
    assert_matches(bz.cbrt(roots**3), roots)
    assert_matches(bz.sinc(np.array([0, 1, -1, 2, -7], dtype)), np.array([1, 0, 0, 0, 0], dtype))
    assert bz.nn.sigmoid(np.array([-np.inf, 0, np.inf], dtype)).tolist() == [0, 0.5, 1]


def test_integers_become_the_default_float_and_complex_numbers_stay():
    assert_matches(bz.cbrt([8, -27]), np.float32([2, -3]))
    z = np.array([0, 0.01j, 1.5 - 0.5j, -3 + 2j])
    np.testing.assert_allclose(bz.sinc(z), np.sinc(z), rtol=1e-14)
    np.testing.assert_allclose(bz.rsqrt(z[1:]), z[1:] ** -0.5, rtol=1e-14)
    for function in (bz.cbrt, bz.sigmoid, bz.isposinf, lambda x: bz.fmod(x, 2)):
        with pytest.raises(TypeError, match="needs real numbers, got complex128"):
            function(z)


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "uint32", "bool"])
def test_every_pair_of_edge_values(dtype):
    values = edge_values(dtype)
    programs = [
        lambda xp, x, y: xp.fmod(x, y),
        lambda xp, x, y: xp.isposinf(x),
        lambda xp, x, y: xp.isneginf(x),
        lambda xp, x, y: xp.nan_to_num(x),
        lambda xp, x, y: xp.isclose(x, y),
        lambda xp, x, y: xp.isclose(x, y, 0.5, 1, True),
        # Which zero NumPy picks depends on the machine.
        lambda xp, x, y: xp.fmax(x, y) + False,
        lambda xp, x, y: xp.fmin(x, y) + False,
    ]
    if dtype in FLOATS:
        programs.append(lambda xp, x, y: xp.heaviside(x, y))
        programs.append(lambda xp, x, y: xp.nan_to_num(x, nan=1, posinf=2, neginf=-3))
    assert_same_programs(programs, values[:, None], values)


def test_nan_to_num_by_parts_and_in_place():
    z = np.array([complex(np.nan, np.inf), complex(-np.inf, 2)], "complex64")
    assert bz.nan_to_num(z).tolist() == np.nan_to_num(z).tolist()
    x = bz.asarray([[np.nan, 1], [np.nan, 2]])
    bz.nan_to_num(x[0], copy=False, nan=5)
    assert_matches(x, np.float32([[5, 1], [np.nan, 2]]))


def test_comparisons_lose_no_digits_to_the_default_float():
    assert not bz.isclose(1.0, 1 + 1e-9, 1e-12, 0)
    assert not bz.isclose(bz.asarray([2**40]), 2**40 + 1, 0, 0)
    assert bz.isclose([1j, 1j], [1.000001j, 1.1j]).tolist() == [True, False]


def test_whole_arrays_compare_to_a_bool():
    x = bz.asarray([1, np.nan])
    assert bz.allclose(x, x) is False
    assert x.allclose(x + 1e-6, equal_nan=True) is True
    assert bz.array_equal(x, x) is False
    assert bz.array_equal(x, x, equal_nan=True) is True
    assert bz.array_equal([1, 2], [1.0, 2.0]) is True
    assert bz.array_equal([1, 1], [1]) is False
    assert bz.allclose([], []) is True


@pytest.mark.parametrize("name", ["sigmoid", "rsqrt", "cbrt", "sinc", "deg2rad"])
def test_derivatives(name):
    shift = 0 if name == "rsqrt" else 0.5
    check_differences(lambda x: getattr(bz, name)(x - shift), (9,))


def test_derivatives_of_pairs():
    check_differences(lambda x, y: bz.fmod(5 * x - 2, y) + bz.fmax(x, y), (6,), (6,))


def test_gradients_at_zero_and_in_the_tails():
    points = np.array([-np.inf, -700, -40, 0, 40, 700, np.inf])
    x = bz.asarray(points)
    assert_matches(bz.grad(bz.sigmoid(x), x), 0.25 / np.cosh(points / 2) ** 2, ulps=4)
    x = bz.asarray(np.array([0, 1e-12]))
    slope = bz.grad(bz.sinc(x), x)
    assert_matches(slope, -(np.pi**2) / 3 * x.numpy(), ulps=4)
    assert_matches(bz.grad(slope, x), np.full(2, -(np.pi**2) / 3), ulps=4)
    assert bz.grad(bz.fmod(x, 3), x).tolist() == [1, 1]
    assert bz.grad(bz.fmin(x, np.nan), x).tolist() == [1, 1]


def test_they_fuse():
    x = bz.asarray(np.linspace(-1, 1, 100_000)).sync()
    with growth() as grown:
        bz.isclose(bz.cbrt(bz.sigmoid(x) + 1), 1).sum().sync()
    assert grown["peak_bytes"] < x.size
