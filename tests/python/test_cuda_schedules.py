"""Each layout of threads, at the sizes where it changes, against exact values.

Sums are held to the documented order, so every layout must give the same bits.
"""

import json
from collections import Counter

import numpy as np
import pytest
from comparing import assert_matches, numbered
from measuring import normal
from random_programs.order import ordered_reduce
from targets import output_of

import brazen as bz

pytestmark = pytest.mark.cuda


def check(result: bz.Array, expected: np.ndarray, schedule: str | None = None) -> str:
    (kernel,) = bz.explain(result).kernels
    assert schedule in (None, kernel.schedule), f"expected {schedule}:\n{kernel.source}"
    assert_matches(result, expected, label=kernel.source)
    return kernel.source


@pytest.mark.parametrize(
    ("count", "length"),
    [(37, 3), (37, 32), (37, 33), (70, 130), (68, 1024), (67, 2051), (66, 20_004), (2, 300_001)],
)
def test_rows_and_columns_keep_the_order_of_a_sum(count: int, length: int) -> None:
    terms = normal(count, length)
    expected = ordered_reduce(np.add, terms, (1,))
    check(bz.array(terms).sum(1), expected)
    check(bz.array(terms.T).sum(0), expected)


def test_a_short_sum_beside_a_long_one_goes_left_to_right() -> None:
    short, long = normal(40, 29), normal(40, 3000, seed=1)
    expected = ordered_reduce(np.add, short, (1,)) + ordered_reduce(np.add, long, (1,))
    check(bz.array(short).sum(1) + bz.array(long).sum(1), expected, "row")


def test_products_and_wide_and_narrow_neighbours_keep_the_order() -> None:
    terms = 1 + normal(40, 1304) / 99
    check(bz.array(terms).prod(1), ordered_reduce(np.multiply, terms, (1,)), "row")
    halves, doubles = terms.astype(np.float16), terms.astype(np.float64) / 3
    check(bz.array(halves).sum(1), ordered_reduce(np.add, halves.astype(np.float32), (1,)), "row")
    check(bz.array(doubles).sum(0), ordered_reduce(np.add, doubles, (0,)), "column")


@pytest.mark.parametrize(
    ("shape", "axis", "schedule"),
    [
        ((70, 1000), 1, "row"),
        ((66, 17_000), 1, "row"),
        ((120, 90), 0, "column"),
        ((400_003,), 0, "split"),
    ],
)
def test_stages_and_searches(shape: tuple[int, ...], axis: int, schedule: str) -> None:
    values = normal(*shape).round(1)
    x = bz.array(values)
    shifted = values - values.max(axis, keepdims=True)
    total = np.expand_dims(ordered_reduce(np.add, shifted, (axis,)), axis)
    staged = x - x.max(axis, keepdims=True)
    check(staged / staged.sum(axis, keepdims=True), shifted / total, schedule)
    check(x.clip(-1, 1).argmin(axis), values.clip(-1, 1).argmin(axis), schedule)


def test_a_small_output_does_not_leave_a_large_one_to_one_block() -> None:
    values = normal(400_000)
    x = bz.array(values)
    top = x.max()
    shifted = x - top
    (kernel,) = bz.explain(top, shifted).kernels
    assert "member" not in kernel.source.split("__global__")[-1]
    bz.sync(top, shifted)
    assert_matches(shifted, values - values.max())
    assert_matches(top, values.max())


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(2, 16, 17), (3, 80, 144), (1, 131, 67)])
def test_transposes_go_through_a_tile(dtype: str, shape: tuple[int, ...]) -> None:
    values = (numbered(*shape) % 251).astype(dtype)
    check(bz.array(values).mT + 1, values.mT + 1, "tile")


def test_several_tiles_in_one_kernel() -> None:
    inputs = [normal(70, 50, seed=seed).astype(np.float64) for seed in range(6)]
    arrays = [bz.array(each).T for each in inputs[:3]] + [bz.array(each.T) for each in inputs[3:]]
    assert "tile2" in check(sum(arrays), sum(inputs).T, "tile")


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float64"])
def test_wide_accesses_at_every_length_and_offset(dtype: str) -> None:
    values = (numbered(1100) % 101).astype(dtype)
    x = bz.array(values)
    for start in (0, 1, 8, 16):
        for length in (2, 15, 16, 17, 1024, 1100 - start):
            assert_matches(x[start : start + length] * 2, values[start : start + length] * 2)


def test_indices_have_64_bits_only_where_sizes_need_them() -> None:
    assert "Index = i32" in bz.explain(bz.ones(2**30) + 1).kernels[0].source
    assert "Index = i64" in bz.explain(bz.ones(2**31) + 1).kernels[0].source
    # Only the reshape's inner position is large.
    huge = bz.broadcast_to(bz.arange(99_991).sync(), (100_003, 99_991)).T.reshape(-1)
    picked = 2**33 + np.arange(3) * 100_004
    assert "Index = i64" in check(huge[picked[0] : picked[-1] + 1 : 100_004], picked // 100_003)
    rows = bz.arange(2**40).reshape(-1, 1024)[2**25 : 2**25 + 70]
    expected = np.arange(2**35, 2**35 + 70 * 1024).reshape(70, 1024)
    assert "Index = i64" in check(rows.sum(1), expected.sum(1))
    assert "Index = i64" in check(rows.sum(0), expected.sum(0))


@pytest.mark.emulated
def test_a_grid_stays_within_the_limit_of_the_device() -> None:
    script = """
import brazen as bz, numpy as np
bz.flags.use_cuda = 1
values = np.arange(300 * 1000).reshape(300, 1000)
for program in (lambda x: x + 1, lambda x: x.T + 1, lambda x: x.sum(0), lambda x: x.sum(1)):
    np.testing.assert_array_equal(program(bz.array(values)).data, program(values))
"""
    output_of("-c", script, variables={"EMULATED_GPU_BLOCKS": 3})


def test_a_new_batch_size_or_scalar_is_no_new_kernel() -> None:
    sources = {
        kernel.source
        for batch in range(40, 400, 9)
        for x in [bz.array(np.zeros((batch, 100), np.float32))]
        for result in (x * batch, bz.softmax(x * batch), (x * batch).sum(0))
        for kernel in bz.explain(result).kernels
    }
    assert len(sources) == 3


def test_a_hot_kernel_unrolls_its_short_axis_and_keeps_its_bits() -> None:
    points, centres = normal(40_000, 3), normal(20, 3, seed=1)
    expected = ordered_reduce(np.add, (points[:, None] - centres) ** 2, (2,)).min(1)
    x, y = bz.array(points), bz.array(centres)
    is_unrolled = []
    for _ in range(10):
        result = ((x[:, None] - y) ** 2).sum(2).min(1)
        is_unrolled.append("unrolled" in bz.explain(result).kernels[0].ir)
        assert_matches(result, expected)
    assert (is_unrolled[0], is_unrolled[-1]) == (False, True)


@pytest.mark.parametrize("first", range(0, 16, 4))
def test_random_programs(first: int) -> None:
    # Hardware gets through far more in the same time.
    count, variations = (4, 2) if bz.device_name() == "emulated GPU" else (16, 4)
    options = f"--first={first * 100}", f"--count={count}", f"--variations={variations}"
    reached = Counter(json.loads(output_of("-m", "random_programs", "--device=cuda", *options)))
    assert reached["programs"] == count * variations
