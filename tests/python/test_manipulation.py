"""Joining, cutting, repeating and padding, and grids, against NumPy."""

import numpy as np
import pytest
from comparing import assert_all_match, assert_matches, assert_same_programs, numbered
from differences import check_differences

import brazen as bz

BORDERS = ("edge", "reflect", "symmetric", "wrap")


def assert_same_sequences(programs, *inputs) -> None:
    arrays = [bz.asarray(each) for each in inputs]
    assert_all_match(
        (f"line {program.__code__.co_firstlineno}", actual, expected)
        for program in programs
        for actual, expected in zip(program(bz, *arrays), program(np, *inputs), strict=True)
    )


@pytest.mark.any_device
def test_repeats_and_triangles() -> None:
    programs = [
        lambda xp, x: xp.tril(x),
        lambda xp, x: xp.triu(x, k=-1),
        lambda xp, x: xp.repeat(x, 2, axis=1),
        lambda xp, x: xp.repeat(x, [3, 0, 11], 1),
        lambda xp, x: xp.tile(x, (2, 3)),
        lambda xp, x: xp.diff(x, 2, prepend=x[..., :1]),
        lambda xp, x: xp.count_nonzero(x % 3, axis=1),
        lambda xp, x: xp.pad(x, 2, "reflect"),
    ]
    assert_same_programs(programs, numbered(2, 3, 4))


def test_edge_cases_of_repeats_and_triangles() -> None:
    programs = [
        lambda xp, x: xp.tril(x[0, 0], 1),
        lambda xp, x: xp.triu(x > 5, 2),
        lambda xp, x: xp.tril(x[:, :0]),
        lambda xp, x: xp.repeat(x, 3),
        lambda xp, x: xp.repeat(x, 8, -1),
        lambda xp, x: xp.repeat(x, 0, -1),
        lambda xp, x: xp.repeat(x, [2], 0),
        lambda xp, x: xp.repeat(x, x.ravel() % 10),
        lambda xp, x: xp.repeat(x, [0, 0], 0),
        lambda xp, x: xp.repeat(x[:0], [], 0),
        lambda xp, x: xp.repeat(x[0, 0, 0], 2),
        lambda xp, x: xp.repeat(x.T, x[0, 0, 0], 1),
        lambda xp, x: xp.tile(x[0, 0], (2, 1, 2)),
        lambda xp, x: xp.tile(x, 2),
        lambda xp, x: xp.tile(x, (0, 1)),
        lambda xp, x: xp.tile(x, ()),
        lambda xp, x: xp.diff(x, axis=0, append=x[0, 0, 0]),
        lambda xp, x: xp.diff(x, 0),
        lambda xp, x: xp.diff(x, 9),
        lambda xp, x: xp.diff(x > 9, axis=1),
        lambda xp, x: xp.count_nonzero(x[:0], axis=(0, 1), keepdims=True),
    ]
    assert_same_programs(programs, numbered(2, 3, 4))
    x = bz.asarray([[np.nan, np.inf], [-np.inf, 1.0]])
    assert bz.tril(x, -1).tolist() == [[0, 0], [-np.inf, 0]]
    assert bz.triu(x, 2**63 - 1).tolist() == [[0, 0], [0, 0]]
    assert bz.count_nonzero(x).item() == 4


@pytest.mark.parametrize("mode", BORDERS)
def test_borders(mode: str) -> None:
    widths = [0, 1, (3, 2), ((0, 4), (9, 0)), 13]
    programs = [lambda xp, x, width=width: xp.pad(x, width, mode) for width in widths]
    programs += [
        lambda xp, x: xp.pad(x[:1], 2, mode),
        lambda xp, x: xp.pad(x[:0], ((0, 0), (1, 2)), mode),
    ]
    assert_same_programs(programs, numbered(3, 4))


def test_joins_and_rearrangements() -> None:
    programs = [
        lambda xp, x: xp.pad(x, (1, 2), constant_values=((7, 8), (9, 10))),
        lambda xp, x: xp.concatenate([x, x], axis=1, dtype="int64"),
        lambda xp, x: xp.hstack([x, x[:, :1]]),
        lambda xp, x: xp.hstack([x[0], x[1, 1]]),
        lambda xp, x: xp.vstack([x, x[0]]),
        lambda xp, x: xp.dstack([x, x]),
        lambda xp, x: xp.dstack([x[0], x[1]]),
        lambda xp, x: xp.column_stack([x, x[:, 0]]),
        lambda xp, x: xp.r_[7, x[0], 9],
        lambda xp, x: xp.c_[x, 1:4],
        lambda xp, x: xp.block([[x, x[:, :1]], [x[0], x[1, 1]]]),
        lambda xp, x: xp.append(x, x[0]),
        lambda xp, x: xp.append(x, x[:1], axis=0),
        lambda xp, x: xp.delete(x, -1, 0),
        lambda xp, x: xp.delete(x, [0, 2, 2], 1),
        lambda xp, x: xp.delete(x, slice(1, None, 2)),
        lambda xp, x: xp.insert(x, 1, [7, 8, 9], axis=1),
        lambda xp, x: xp.insert(x, 12, 5),
        lambda xp, x: xp.insert(x, [3, 0, 0], [7, 8, 9], axis=1),
        lambda xp, x: xp.insert(x, [1], [[7], [8], [9]], axis=1),
        lambda xp, x: xp.insert(x[0], [2], [7, 8]),
        lambda xp, x: xp.compress([0, 1, 1], x, 1),
        lambda xp, x: xp.fliplr(xp.flipud(x)[1:]),
        lambda xp, x: xp.atleast_2d(x[0]),
        lambda xp, x: xp.atleast_3d(x),
        lambda xp, x: xp.atleast_1d((1, 2)),
        lambda xp, x: x.ravel("F"),
        lambda xp, x: x.flatten("F"),
        lambda xp, x: x.reshape(2, -1, order="F"),
        lambda xp, x: x[xp.zeros(0, bool)],
        lambda xp, x: x[xp.zeros((3, 0), bool)],
        lambda xp, x: xp.argwhere(x > 5),
        lambda xp, x: xp.argwhere(x[0, 0]),
        lambda xp, x: xp.flatnonzero(x % 2),
        lambda xp, x: xp.select([x < 3, x < 7], [x, -x], 42),
        lambda xp, x: xp.apply_along_axis(lambda row: row[:2, None] * row, 0, x),
        lambda xp, x: x[xp.ix_([2, 0], [True, False, False, True])],
        lambda xp, x: xp.ravel_multi_index((x % 2, x % 5), (2, 5)),
        *(lambda xp, x, k=k: xp.rot90(x, k, (1, 0)) for k in range(-1, 4)),
    ]
    assert_same_programs(programs, numbered(3, 4))


def test_functions_with_several_results() -> None:
    programs = [
        lambda xp, x: xp.unstack(x, axis=1),
        lambda xp, x: xp.unstack(x[0]),
        lambda xp, x: xp.split(x, 2),
        lambda xp, x: xp.split(x, [1, -2, 9], axis=1),
        lambda xp, x: xp.array_split(x, 4, 1),
        lambda xp, x: xp.array_split(x, 5),
        lambda xp, x: xp.hsplit(x, 3),
        lambda xp, x: xp.vsplit(x, [1]),
        lambda xp, x: xp.meshgrid(x[0], x[:, 0], x[:1, :2]),
        lambda xp, x: xp.meshgrid(x[0], range(2), indexing="ij", sparse=True),
        lambda xp, x: xp.atleast_2d(x, x[0, 0]),
        lambda xp, x: xp.where(x > 9),
        lambda xp, x: xp.divmod(x - 9, 4),
        lambda xp, x: divmod(-7, x + 1),
        lambda xp, x: xp.unravel_index(x, (2, 3, 4)),
        lambda xp, x: xp.tril_indices(3, -1, 4),
        lambda xp, x: xp.triu_indices(3, 1),
        lambda xp, x: xp.ogrid[:2, 1:7:2],
    ]
    assert_same_sequences(programs, numbered(4, 6))


def test_ranges_and_grids() -> None:
    programs = [
        lambda xp: xp.linspace(1 + 2j, -3j, 5),
        lambda xp: xp.linspace(0, 1, 4, False),
        lambda xp: xp.linspace([0, 1], 3.3, 4),
        lambda xp: xp.linspace(xp.asarray(0.1), 2, 1),
        lambda xp: xp.r_[0:1:3j, 0.1],
        lambda xp: xp.fabs([-3, 2]),
        lambda xp: xp.rint([-0.5, 2.5]),
        lambda xp: xp.identity(3),
        lambda xp: xp.tri(2, 3, 1),
        lambda xp: xp.indices((2, 3)),
        lambda xp: xp.mgrid[0:1:3j, -1:2],
        lambda xp: xp.mgrid[2:8:3],
        lambda xp: xp.fromfunction(lambda i, j: i * 10 + j, (2, 3)),
        lambda xp: xp.full_like(xp.arange(2), 7, shape=(1, 3)),
    ]
    logarithmic = [
        lambda xp: xp.logspace(-3, 2, 6),
        lambda xp: xp.logspace(0, 3, 4, endpoint=False, base=2),
        lambda xp: xp.geomspace(-1, -1000, 4),
    ]
    with bz.flag_scope(default_float="float64"):
        assert_same_programs(programs)
        assert_same_programs(logarithmic, ulps=4)
        assert bz.linspace(0, 1, 5, retstep=True)[1] == 0.25
        assert bz.geomspace(0.3, 7.7, 9)[::8].tolist() == [0.3, 7.7]
    assert bz.linspace(0, 1j, 2).dtype == bz.complex64


@pytest.mark.parametrize("decimals", [-2, 0, 1, 3])
def test_rounding_to_decimals(decimals: int) -> None:
    floats = np.array([0.25, -0.0, -0.04, 2.675, 150, 250, 12345.6789, np.inf, np.nan])
    inputs = [floats, floats.astype("float32"), floats[:7] * (1 - 3j), numbered(9) * 50]
    assert_all_match((x.dtype, bz.round(x, decimals), np.round(x, decimals)) for x in inputs)


def test_rounding_never_overflows() -> None:
    x = bz.asarray(np.array([1e308, -0.5, np.inf]))
    assert_matches(x.round(400), x.numpy())
    assert_matches(x.round(-400), np.array([0, -0.0, np.inf]))
    assert (round(x[1] - 2), round(x[1] / 3, 1).item()) == (-2, -0.2)


@pytest.mark.parametrize(
    "derive",
    [
        lambda xp, x: x.ravel(),
        lambda xp, x: x[1].ravel(),
        lambda xp, x: x.T.ravel(),
        lambda xp, x: x.T.ravel("F"),
        lambda xp, x: x[0, ::2].ravel(),
        lambda xp, x: x.flatten(),
        lambda xp, x: xp.reshape(x, (2, 6), copy=True),
        lambda xp, x: xp.reshape(x[:, ::2], 6, copy=False),
        lambda xp, x: xp.split(x, 2, 1)[1],
        lambda xp, x: xp.unstack(x)[1],
        lambda xp, x: xp.rot90(x),
        lambda xp, x: xp.atleast_3d(x),
        lambda xp, x: xp.ascontiguousarray(x),
        lambda xp, x: xp.ascontiguousarray(x.T),
        lambda xp, x: xp.copy(x),
        lambda xp, x: xp.tile(x, 1),
        lambda xp, x: xp.repeat(x, 1, 0),
        lambda xp, x: xp.meshgrid(x[0], x[1])[0],
        lambda xp, x: xp.pad(x, 0, "wrap"),
        lambda xp, x: xp.hstack([x]),
        lambda xp, x: xp.column_stack([x[0]]),
    ],
)
def test_what_is_a_view(derive) -> None:
    expected = numbered(3, 4)
    x = bz.asarray(expected)
    derive(bz, x).fill(-1)
    derive(np, expected).fill(-1)
    assert_matches(x, expected)


def test_flat_writes_or_raises() -> None:
    x = bz.zeros((2, 2), int)
    x.flat[::3] += 1
    assert x.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="cannot be written"):
        x.T.flat[0] = 5


@pytest.mark.parametrize(
    "function",
    [
        lambda x: bz.tile(bz.repeat(x, 2, 0), (1, 2)),
        lambda x: bz.repeat(bz.triu(x), [2, 0, 3], 1),
        lambda x: bz.diff(x * x, prepend=x[0, 0]),
        lambda x: bz.pad(bz.pad(x, 1, "edge"), (2, 7), "reflect"),
        lambda x: bz.linspace(x[0], x[1, 1], 4) * bz.meshgrid(x[1], x[:, :2])[0],
        lambda x: x.max(0, where=x < 0.7, initial=0) + x.mean(where=x > 0.3),
    ],
)
def test_gradients(function) -> None:
    check_differences(function, (2, 3))


@pytest.mark.parametrize(
    ("program", "error", "message"),
    [
        (lambda x: bz.tril(x[0, 0]), ValueError, "tril: needs a matrix"),
        (lambda x: bz.repeat(x, -1), ValueError, "repeat: a count cannot be negative"),
        (lambda x: bz.repeat(x, [1, -1], 0), ValueError, "cannot be negative"),
        (lambda x: bz.repeat(x, [1, 2]), ValueError, "one count or 6"),
        (lambda x: bz.repeat(x, 1.5), TypeError, "must be integers"),
        (lambda x: bz.repeat(x, 2**62), ValueError, "overflows"),
        (lambda x: bz.repeat(x, [2**62, 2**62], 0), ValueError, "overflows"),
        (lambda x: bz.repeat(x, [2**55, 1], 0), MemoryError, "bytes"),
        (lambda x: bz.tile(x, (2**40, 2**40)), ValueError, "overflows"),
        (lambda x: bz.split(x, 2, 1), ValueError, "use array_split"),
        (lambda x: bz.array_split(x, 0), ValueError, "must be positive"),
        (lambda x: x.split([1, 1], 1), ValueError, "add up to 3"),
        (lambda x: bz.unstack(x, axis=2), bz.AxisError, "unstack: axis 2"),
        (lambda x: bz.diff(x, -1), ValueError, "cannot be negative"),
        (lambda x: bz.diff(x, append=x[0]), ValueError, "diff: shapes"),
        (lambda x: bz.pad(x[:0], 1, "edge"), ValueError, "axis 0 is empty"),
        (lambda x: bz.pad(x, -1, "wrap"), ValueError, "cannot be negative"),
        (lambda x: bz.reshape(x.T, 6, copy=False), ValueError, "copy is False"),
        (lambda x: x.ravel("K"), ValueError, "'C' or 'F'"),
        (lambda x: x.flatten(1, 0), ValueError, "comes after"),
        (lambda x: bz.meshgrid(x, indexing="yx"), ValueError, "'xy' or 'ij'"),
        (lambda x: bz.hstack([]), ValueError, "hstack: needs at least one"),
        (lambda x: bz.delete(x, 6), IndexError, "delete: index 6"),
        (lambda x: bz.unravel_index(6, (2, 3)), ValueError, "outside the range"),
        (lambda x: bz.geomspace(-1, 1), ValueError, "one sign"),
        (lambda x: bz.where(x, x), ValueError, "both x1 and x2"),
    ],
)
def test_bad_input(program, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        program(bz.asarray(numbered(2, 3)))
