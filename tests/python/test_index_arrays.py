"""Index arrays and masks, read and written, and the functions built on them."""

import sys
from random import Random

import numpy as np
import pytest
from comparing import (
    INTEGERS,
    NUMPY_DTYPES,
    assert_all_match,
    assert_matches,
    assert_same_programs,
    numbered,
)
from measuring import growth, normal
from random_programs.keys import array_key, basic_key, key_functions

import brazen as bz

any_device = pytest.mark.any_device


def cases_of(text, host):
    """A read, a write and an accumulation at one key."""
    ours, theirs = (eval(f"np.s_[{text}]", {"np": np, **key_functions(xp)}) for xp in (bz, np))
    yield f"x[{text}]", bz.asarray(host)[ours], host[theirs]
    values = -1 - numbered(*host[theirs].shape)
    x, expected = bz.asarray(host), host.copy()
    x[ours], expected[theirs] = values, values
    yield f"x[{text}] = values", x, expected
    x, expected = bz.asarray(host), host.copy()
    bz.add_at(x, ours, values)
    np.add.at(expected, theirs, values)
    yield f"add_at [{text}]", x, expected


def random_cases(seed):
    random = Random(seed)
    shape = tuple(random.randint(1, 5) for _ in range(random.randint(1, 4)))
    return cases_of((array_key if seed % 4 else basic_key)(random, shape), numbered(*shape))


def test_random_keys():
    assert_all_match(case for seed in range(24) for case in random_cases(seed))


@any_device
def test_where_the_axes_of_index_arrays_go():
    keys = [":, [0, 2], [1, 3]", "[0, 1], :, [1, 3]", "0, ::-1, [[1], [3]]"]
    assert_all_match(case for key in keys for case in cases_of(key, numbered(2, 3, 4)))


def test_unusual_keys():
    keys = [
        "True",
        "False",
        "0, True, :, [1]",
        "np.True_, ...",
        "np.array(False), 0",
        "[]",
        ":, [], []",
        "[True, False]",
        ":, [0, 1], ..., [2, 3]",
        ":, [0, 1], None, [2, 3]",
        "np.array(1), :, np.array([0, -1], np.int8)",
        "(0, 1), (1, 2)",
        "range(2), 1",
        "np.zeros((2, 3), bool)",
        "mask((2,), 0), :, mask((4,), 1)",
    ]
    assert_all_match(case for key in keys for case in cases_of(key, numbered(2, 3, 4)))


def test_narrow_indices_reach_far_elements():
    host = numbered(127, 300)
    keys = [f"np.array([126, 3], '{dtype}'), np.array([9, 127], '{dtype}')" for dtype in INTEGERS]
    assert_all_match(case for key in keys for case in cases_of(key, host))


@any_device
@pytest.mark.parametrize("count", [9, 200_003])
def test_duplicates_keep_the_last_value_and_add_in_order(count):
    indices, values = np.random.default_rng(1).integers(0, 5, count), normal(count)
    written, added = np.zeros(6, np.float32), np.zeros(6, np.float32)
    written[indices] = values
    np.add.at(added, indices, values)
    assert_matches(bz.scatter(bz.zeros(6), 0, indices, values), written)
    assert_matches(bz.scatter_add(bz.zeros(6), 0, indices, values), added)


def test_augmented_assignment_counts_a_duplicate_once():
    x = bz.zeros(3, "int32")
    x[[0, 0, 2]] += 1
    assert x.tolist() == [1, 0, 1]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_types_add_in_float32(dtype):
    x = bz.zeros(2, dtype)
    bz.add_at(x, np.zeros(4096, int), 1)
    assert (x.dtype, x.tolist()) == (dtype, [4096, 0])


def test_every_dtype_is_written():
    def cases(dtype):
        x, expected = bz.zeros(5, dtype), np.zeros(5, dtype)
        x[[3, 1]] = expected[[3, 1]] = np.array([2.75, 100])
        return dtype, x, expected

    assert_all_match(map(cases, NUMPY_DTYPES))


@any_device
def test_gather_and_scatter_take_an_index_smaller_than_the_array():
    host, index = numbered(3, 4), np.array([[3, 0, 3], [1, 1, 2]])
    x, values, rows = bz.asarray(host), 100 + numbered(3, 5), np.arange(2)[:, None]
    written, added = host.copy(), host.copy()
    written[rows, index] = values[:2, :3]
    np.add.at(added, (rows, index), values[:2, :3])
    assert_matches(bz.gather(x, 1, index), host[rows, index])
    assert_matches(bz.scatter(x, -1, index, values), written)
    assert_matches(bz.scatter_add(x, 1, index, values), added)
    assert_matches(x, host)


def test_along_an_axis():
    def put(xp, x, indices):
        x = x.copy()
        xp.put_along_axis(x.T, indices.T, -7, 0)
        return x

    programs = [
        lambda xp, x, indices: xp.take_along_axis(x, indices, 1),
        lambda xp, x, indices: xp.take_along_axis(x, indices[:1], -1),
        lambda xp, x, indices: xp.take_along_axis(x[:1], indices, 1),
        lambda xp, x, indices: xp.take_along_axis(x, indices[:, :1] % 3, 0),
        put,
    ]
    assert_same_programs(programs, numbered(3, 4), np.array([[3, 0], [-1, 1], [2, 2]]))


def test_an_array_may_index_and_fill_itself():
    def program(xp, x):
        x = x.copy()
        x[x.copy() if xp is np else x] = x[::-1].copy() if xp is np else x[::-1]
        return x

    assert_same_programs([program], numbered(20_000, dtype="int64"))


def negate(xp, x):
    x[x < 0] = -x[x < 0]


def transform(xp, x):
    mask = x > 0
    x[mask] = xp.sqrt(x[mask]) * 2 + x[mask]


def increment(xp, x):
    x[x > 0] += 1


def fill(xp, x):
    x[x > 0] = 3


def scale_rows(xp, x):
    x[x[:, 0] > 0] *= xp.arange(x.shape[1]).astype("float32")


def through_a_view(xp, x):
    inner = x[1:-1]
    inner[inner > 0] -= 1


@any_device
@pytest.mark.parametrize("write", [negate, transform, increment, fill, scale_rows, through_a_view])
def test_a_masked_write_launches_nothing_and_fuses(write):
    expected = normal(30, 40)
    stored = bz.asarray(expected).sync()
    with growth() as recording:
        x = stored * 2
        write(bz, x)
        y = x + 1
    with growth() as running:
        y.sync()
    assert (recording["kernels_launched"], running["kernels_launched"]) == (0, 1)
    expected *= 2
    write(np, expected)
    assert_matches(y, expected + 1)


def test_a_selection_is_an_ordinary_array():
    def written_since(xp, x):
        x, mask = x.copy(), x > 5
        chosen = x[mask]
        x += 100
        mask[0] = True
        return chosen

    def written_itself(xp, x):
        x = x.copy()
        chosen = x[x > 5]
        alias = chosen
        chosen += 1
        chosen[0] = -1
        x[x > 5] = alias
        return x

    def other_mask(xp, x):
        x = x.copy()
        x[x < 3] = x[x > 8]
        return x

    def one_value_for_all(xp, x):
        x = x.copy()
        x[x < 3] = x[x == 8]
        return x

    def mask_changes_between(xp, x):
        x = x.copy()
        chosen = x[x > 5] * 2
        x[...] = 11 - x
        x[x > 5] = chosen
        return x

    programs = [
        written_since,
        written_itself,
        other_mask,
        one_value_for_all,
        mask_changes_between,
        lambda xp, x: x[x > 5] - x[x < 6],
        lambda xp, x: x[x > 5] + x[:2, :3].reshape(-1),
        lambda xp, x: x[x > 5] + x[:, :1],
        lambda xp, x: xp.where(x[x > 5] > 8, x[x > 5], 0).astype("int8"),
        lambda xp, x: x[x > 5][x[x > 5] > 8],
        lambda xp, x: x[x > 5].max(),
        lambda xp, x: x[x > 99].sum(),
        lambda xp, x: x[:, x[0] > 5] * x[:, :1],
        lambda xp, x: xp.asarray([len(x[x > 5]), x[x > 2].size, x[x > 2].ndim]),
    ]
    assert_same_programs(programs, numbered(3, 4))


def test_check_nan_ignores_what_a_mask_leaves_out():
    x = bz.asarray([-1.0, 4.0])
    with bz.flag_scope(check_nan=True):
        x[x > 0] = bz.sqrt(x[x > 0] - 3)
        assert x.tolist() == [-1, 1]


BAD_KEYS = [
    2,
    (0, -4),
    [0, 2],
    [0, -3],
    ([0, 1], [0, 3]),
    (slice(None), [1, 3]),
    ([0, 1], [0, 1, 2]),
    ([0], [0], [0]),
    np.array([0, 2**63], np.uint64),
    np.array([0, 2**64 - 1], np.uint64),
    np.array([0, 2**62]),
    np.array([0, -(2**63)]),
    np.array([0.0]),
    [True, False, True],
    np.ones((2, 2), bool),
    np.ones((2, 3, 1), bool),
    (slice(None), [True, False]),
]


@pytest.mark.parametrize("key", BAD_KEYS, ids=str)
def test_a_bad_key_raises_at_once_and_writes_nothing(key):
    x = bz.asarray(numbered(2, 3))
    for use in (lambda: x[key], lambda: x.__setitem__(key, 9), lambda: bz.add_at(x, key, 9)):
        with pytest.raises(IndexError):
            use()
    assert_matches(x, numbered(2, 3))


@any_device
@pytest.mark.parametrize("rows", [4, 10_000])
def test_a_bad_pending_index_writes_nothing(rows):
    x = bz.asarray(numbered(rows, 3))
    writes = [
        lambda bad: x.__setitem__(bad, 9),
        lambda bad: x.__setitem__((0, bad), 9),
        lambda bad: x.__setitem__(bad[-1], 9),
        lambda bad: x[:, 0].__setitem__(bad, 9),
        lambda bad: bz.add_at(x, bad, 9),
        lambda bad: bz.put_along_axis(x, bad[:, None], 9, 0),
    ]
    for write in writes:
        with pytest.raises(IndexError, match="out of range"):
            write(bz.arange(rows + 1))
    assert_matches(x, numbered(rows, 3))


@any_device
@pytest.mark.parametrize("scatter", [bz.scatter, bz.scatter_add])
def test_a_late_failure_names_its_line_and_spares_the_source(scatter):
    x = bz.asarray(numbered(10_000))
    bad, line = scatter(x, 0, bz.arange(3) * 5000, 1), sys._getframe().f_lineno
    for dependant in (bad, bad[:1], bad):
        with pytest.raises(IndexError, match=f"test_index_arrays.py:{line}"):
            dependant.sync()
    assert_matches(x, numbered(10_000))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: x.__setitem__(0, [1, 2]), ValueError),
        (lambda x: x.__setitem__((0, 0), [1, 2]), ValueError),
        (lambda x: x.__setitem__([0, 1], np.ones((3, 3))), ValueError),
        (lambda x: x.__setitem__(x > 1, [1, 2]), ValueError),
        (lambda x: x.__setitem__(x > 1, x[x > 2]), ValueError),
        (lambda x: x.__setitem__(slice(0), np.ones(2)), ValueError),
        (lambda x: x.__setitem__(0, 2**40), OverflowError),
        (lambda x: x.__setitem__(x > 1, 2**40), OverflowError),
        (lambda x: x.__setitem__(0, None), TypeError),
        (lambda x: x.__delitem__(0), (TypeError, ValueError)),
        (lambda x: x[0].__iadd__(0.5), TypeError),
        (lambda x: x[x > 1].__iadd__(0.5), TypeError),
        (lambda x: bz.add_at(x, [0], 0.5), TypeError),
        (lambda x: bz.gather(x, 0, [0]), ValueError),
        (lambda x: bz.gather(x, 2, [[0]]), IndexError),
        (lambda x: bz.gather(x, 0, [[0, 0, 0, 0]]), (IndexError, ValueError)),
        (lambda x: bz.scatter(x, 0, [[0, 0, 0, 0]], 1), (IndexError, ValueError)),
        (lambda x: bz.scatter(x, 0, [[0, 0, 0]], [[1, 2]]), ValueError),
        (lambda x: bz.scatter(x, 0, [[2]], 1), IndexError),
        (lambda x: bz.scatter(x, 0, [[True]], 1), (IndexError, TypeError)),
        (lambda x: bz.take_along_axis(x, [[3]], 1), IndexError),
        (lambda x: bz.take_along_axis(x, x > 1, 1), (IndexError, TypeError)),
        (lambda x: bz.put_along_axis(x, [0], 1, 0), ValueError),
    ],
)
def test_bad_values_and_arguments(call, error):
    x = bz.asarray(numbered(2, 3))
    with pytest.raises(error):
        call(x)
    assert_matches(x, numbered(2, 3))
