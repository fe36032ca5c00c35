"""sort, argsort, partition and topk."""

import os
import subprocess
import sys

import numpy as np
import pytest
from comparing import NUMPY_DTYPES, assert_matches, edge_values, numbered
from differences import check_differences

import brazen as bz


def mixed(dtype, shape, seed=0):
    """Random bits, and repeats of the edge values."""
    generator = np.random.default_rng(seed)
    edges = generator.choice(edge_values(dtype), shape)
    if dtype == "bool":
        return edges
    bits = np.frombuffer(generator.bytes(edges.nbytes), dtype).reshape(shape)
    return np.where(generator.random(shape) < 0.3, edges, bits)


def stable_order(values, axis=-1, descending=False):
    if descending:  # Negation leaves NaN last.
        values = -values if values.dtype.kind == "f" else ~values
    return np.argsort(values, axis, kind="stable")


def check_sorts(values, axis=-1):
    x = bz.asarray(values)
    for descending in (False, True):
        order = stable_order(values, axis, descending)
        assert_matches(bz.argsort(x, axis=axis, descending=descending), order)
        result = np.asarray(bz.sort(x, axis=axis, descending=descending))
        assert (result.dtype, result.shape) == (values.dtype, values.shape)
        assert result.tobytes() == np.take_along_axis(values, order, axis).tobytes()


def check_partitions(values, ranks):
    x, expected = bz.asarray(values), np.sort(values)
    positions = np.asarray(bz.argpartition(x, ranks))
    assert (np.sort(positions) == np.arange(values.shape[-1])).all()
    for result in (np.asarray(bz.partition(x, ranks)), np.take_along_axis(values, positions, -1)):
        np.testing.assert_array_equal(result[..., ranks], expected[..., ranks])
        pieces = np.split(result, np.unique(np.mod(ranks, values.shape[-1])), -1)
        np.testing.assert_array_equal(np.concat([np.sort(each) for each in pieces], -1), expected)
        bits = f"u{values.itemsize}"
        np.testing.assert_array_equal(np.sort(result.view(bits)), np.sort(values.view(bits)))


def check_topk(values, k):
    length = values.shape[-1]
    largest_first = length - 1 - stable_order(values[..., ::-1])[..., ::-1]
    for largest, order in ((True, largest_first), (False, stable_order(values))):
        result = bz.topk(bz.asarray(values), k, largest=largest)
        assert_matches(result.indices, order[..., :k])
        assert_matches(result.values, np.take_along_axis(values, order[..., :k], -1))


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_every_dtype_sorts_stably_and_keeps_its_bits(dtype):
    for shape in [(1,), (7,), (3, 300), (900, 11), (70_001,)]:
        check_sorts(mixed(dtype, shape))


@pytest.mark.any_device
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "float64"])
def test_rows_shorter_and_longer_than_a_gpu_tile(dtype):
    for shape in [(5, 1), (700, 3), (2, 2048), (2, 6150)]:
        check_sorts(mixed(dtype, shape))


@pytest.mark.any_device
def test_selections_on_any_device():
    values = mixed("float32", (3, 2500))
    check_partitions(values, [1200, -1])
    check_topk(values, 4)


def test_every_short_length():
    values = mixed("float32", (600,)), mixed("int64", (600,))
    for length in [*range(1, 70), *range(120, 136), *range(250, 280), 511, 513]:
        for each in values:
            check_sorts(each[:length])
            check_partitions(each[:length], [length // 3])


def test_many_rows_of_every_short_length():
    for length in range(1, 34):
        check_sorts(mixed("float32", (500, length)))
        check_sorts(mixed("int64", (500, length)))


LONG = 200_003
PATTERNS = {
    "ascending": lambda: np.arange(LONG),
    "descending": lambda: np.arange(LONG, 0, -1, dtype="float32"),
    "least": lambda: np.full(LONG, np.iinfo("int64").min),
    "greatest": lambda: np.full(LONG, np.iinfo("int32").max, "int32"),
    "nan": lambda: np.full(LONG, np.nan),
    "periodic": lambda: np.arange(LONG) % 7 * 0.1,
    "one apart": lambda: np.eye(1, LONG, 77, dtype="float32")[0],
    "labels": lambda: numbered(LONG, dtype="int64") % 100 - 50,
    # Keys and positions do not fit one word, and most keys differ only in what is left out.
    "close": lambda: np.append(1 + numbered(LONG) % 50_000 * 2.0**-52, [-1e300, np.nan]),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_long_rows_that_are_hard_for_a_quicksort(pattern):
    values = PATTERNS[pattern]()
    check_sorts(values)
    check_partitions(values, [3, LONG // 2, LONG // 2 + 1, -2])
    check_topk(values, 9)
    check_topk(values, 20_000)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "float16", "float32", "uint64", "float64"])
def test_partitions_and_topk(dtype):
    for shape in [(9,), (40, 1000), (2, 70_001)]:
        values = mixed(dtype, shape)
        for ranks in ([0], [shape[-1] // 2], [-1, 2, 2]):
            check_partitions(values, ranks)
        for k in (0, 1, 3, shape[-1] // 2, shape[-1]):
            check_topk(values, k)


def test_topk_finds_elements_in_a_short_last_block():
    check_topk(np.arange(1283.0), 5)


@pytest.mark.parametrize(("name", "value"), [("ISA", "baseline"), ("NUM_THREADS", "5")])
def test_other_instruction_sets_and_thread_counts(name, value):
    if name == "ISA" and os.uname().machine != "x86_64":
        pytest.skip("Arm has one instruction set")
    program = (
        "from test_sorting import *\n"
        "for values in mixed('float32', (LONG,)), PATTERNS['close'](), PATTERNS['labels']():\n"
        "    check_sorts(values); check_partitions(values, [LONG // 3]); check_topk(values, 7)"
    )
    path = os.pathsep.join(sys.path)
    variables = {**os.environ, f"BRAZEN_{name}": value, "PYTHONPATH": path}
    subprocess.run([sys.executable, "-c", program], env=variables, check=True, timeout=120)


def test_bfloat16():
    values = np.array([3, np.nan, -0.0, -np.inf, 0.0, 1e30, -2], "float32")
    x = bz.asarray(values).astype("bfloat16")
    assert bz.sort(x).dtype == "bfloat16"
    assert_matches(bz.sort(x).astype("float32"), np.sort(x.numpy(), kind="stable"))
    assert bz.argsort(x, descending=True).tolist() == [5, 0, 2, 4, 6, 3, 1]


def test_axes():
    values = numbered(4, 5, 6) % 9
    for axis in (0, 1, -1):
        check_sorts(values, axis)
    x = bz.asarray(values)
    assert_matches(bz.sort(x, axis=None), np.sort(values, None))
    assert_matches(x.argsort(dim=0), stable_order(values, 0))
    assert_matches(bz.partition(x, 2, 1)[:, 2], np.sort(values, 1)[:, 2])
    assert_matches(x.topk(2, dim=0, largest=False).values, np.sort(values, 0)[:2])


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3)])
def test_empty_arrays(shape):
    x = bz.zeros(shape)
    check_sorts(x.numpy())
    assert bz.partition(x, 0).sync().shape == shape
    assert bz.topk(x, 0).values.sync().shape == (*shape[:-1], 0)
    assert bz.grad(bz.sort(x).sum(), x).sync().shape == shape


def test_the_methods_work_in_place_and_the_functions_copy():
    values = numbered(3, 4)
    x = bz.asarray(values)
    bz.sort(x, axis=0)[0] = -1
    assert_matches(x, values)
    assert x[:, 1].sort() is None
    values[:, 1].sort()
    assert_matches(x, values)
    assert x.partition(0) is None
    assert_matches(x[:, 0], values.min(1))
    with pytest.raises(TypeError, match="in place"):
        x.sort(None)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: bz.sort(x, axis=0, descending=True),
        lambda x: bz.topk(x, 2).values,
        lambda x: bz.partition(x, 2),
    ],
)
def test_gradients(function):
    check_differences(function, (4, 5))


def test_the_gradient_of_a_long_partition_follows_its_elements():
    x = bz.asarray(numbered(2000, dtype="float64"))
    assert_matches(bz.grad((bz.partition(x, 700) ** 2).sum(), x), 2 * x.numpy())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: bz.sort(x * 1j), TypeError, "sort: complex64 has no order"),
        (lambda x: bz.argsort(x, axis=1), bz.AxisError, "argsort: "),
        (lambda x: bz.sort(x[0]), bz.AxisError, "sort: "),
        (lambda x: bz.sort(x, 0, True), TypeError, "positional"),
        (lambda x: bz.sort(x, kind="fast"), ValueError, "kind must be"),
        (lambda x: bz.partition(x, 3), ValueError, "kth is 3"),
        (lambda x: bz.argpartition(x, [0, -4]), ValueError, "kth is -4"),
        (lambda x: bz.partition(x, 1.0), TypeError, "kth must be an integer"),
        (lambda x: bz.topk(x, 4), ValueError, "topk: k is 4"),
        (lambda x: bz.topk(x, -1), ValueError, "topk: k is -1"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(bz.ones(3))
