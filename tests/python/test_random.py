"""Random arrays: their distributions, and that nothing but the seed decides their values."""

import hashlib
import math
from collections import Counter
from typing import Any

import numpy as np
import pytest
from comparing import assert_matches
from measuring import growth
from targets import instruction_sets, output_of

import brazen as bz

pytestmark = pytest.mark.any_device

COUNT = 100_003
# The 0.1% point of the Kolmogorov-Smirnov statistic.
KS_LIMIT = 1.95 / math.sqrt(COUNT)


@pytest.fixture(autouse=True)
def seeded() -> None:
    bz.seed(0)


def distance_from_uniform(shares: np.ndarray) -> float:
    return float(abs(np.sort(shares) - (np.arange(len(shares)) + 0.5) / len(shares)).max())


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_uniform_floats_stay_below_one(dtype: str) -> None:
    x = bz.rand(COUNT, dtype=dtype)
    values = x.data.astype(np.float64)
    assert x.dtype == dtype
    assert 0 <= values.min() < 1e-3 and 0.99 < values.max() < 1
    assert distance_from_uniform(values) < KS_LIMIT + bz.finfo(dtype).eps / 2


def test_float64_uses_all_its_bits() -> None:
    assert 0.45 < (bz.rand(4000, dtype="float64").data * 2**53 % 2).mean() < 0.55


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_normal_floats(dtype: str) -> None:
    x = bz.randn(COUNT, dtype=dtype)
    assert x.dtype == dtype
    shares = (1 + np.vectorize(math.erf)(x.data.astype(np.float64) / math.sqrt(2))) / 2
    assert distance_from_uniform(shares) < KS_LIMIT


def test_neighbouring_elements_calls_and_seeds_are_unrelated() -> None:
    draws = [bz.rand(COUNT).data, bz.rand(COUNT).data]
    bz.seed(1)
    draws += [bz.rand(COUNT).data, np.roll(draws[0], 1)]
    assert abs(np.corrcoef(draws) - np.eye(4)).max() < 4 / math.sqrt(COUNT)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (0, 2**32, "uint32"),
        (-(2**31), 2**31 + 1, "int64"),
        (5, 3 * 2**62, "uint64"),
        (-(2**63), 2**63, "int64"),
        (0, 2**64, "uint64"),
    ],
)
def test_wide_integers_are_uniform_down_to_their_last_bits(low: int, high: int, dtype: str) -> None:
    values = bz.randint(low, high, COUNT, dtype).data
    assert low <= int(values.min()) and int(values.max()) < high
    assert distance_from_uniform((values.astype(np.float64) - low) / (high - low)) < KS_LIMIT
    for modulus in (2, 3):
        assert abs((values % modulus == 0).mean() - 1 / modulus) < KS_LIMIT


def test_small_integers_reach_both_ends_evenly() -> None:
    counts = Counter(bz.randint(-128, 128, COUNT, "int8").tolist())
    assert sorted(counts) == list(range(-128, 128))
    expected = COUNT / 256
    assert sum((count - expected) ** 2 / expected for count in counts.values()) < 330  # 0.1%
    assert set(bz.randint(3, shape=99).tolist()) == {0, 1, 2}
    assert bz.randint(7, 8).item() == 7


def test_every_permutation_is_as_likely() -> None:
    counts = Counter(tuple(bz.randperm(3).tolist()) for _ in range(1200))
    assert len(counts) == 6
    assert sum((count - 200) ** 2 / 200 for count in counts.values()) < 20.5  # 0.1%
    assert_matches(
        bz.array(np.sort(bz.randperm(256, "uint8").data)), np.arange(256, dtype=np.uint8)
    )
    assert bz.randperm(0).shape == (0,)


def test_values_are_fixed_when_they_are_recorded() -> None:
    expected = [bz.rand(37, 50).data, bz.randn(37, 50).data]
    bz.seed(0)
    x, y = bz.random((37, 50)), bz.random([37, 50], type="normal")
    bz.seed(5)
    assert_matches(y.T[::-3], expected[1].T[::-3])
    assert_matches(bz.pad(x, 1).reshape(-1)[5:], np.pad(expected[0], 1).ravel()[5:])
    assert_matches(x.max(0) - y, expected[0].max(0) - expected[1])
    assert_matches(x, expected[0])


def test_dropout_is_one_kernel_and_one_plan() -> None:
    x = bz.ones((50, 300)).sync()
    with growth() as grown:
        kept = [bz.where(bz.rand(x.shape) < 0.75, x, 0).sync() for _ in range(5)]
    assert grown["kernels_launched"] == 5
    assert grown["plan_misses"] <= 1
    assert len({each.data.tobytes() for each in kept}) == 5


DRAWS = """[
    bz.rand(1003), bz.rand(1003, dtype="float64"), bz.rand(1003, dtype="float16"),
    bz.randint(-5, 99, 1003), bz.randint(0, 2**60, 1003), bz.randperm(1003),
]"""


def test_every_device_and_instruction_set_gives_the_same_bits() -> None:
    digest = hashlib.sha256(b"".join(each.data.tobytes() for each in eval(DRAWS))).hexdigest()
    script = f"""
import hashlib, brazen as bz
bz.seed(0)
print(hashlib.sha256(b"".join(each.data.tobytes() for each in {DRAWS})).hexdigest())
"""
    assert {output_of("-c", script, isa=isa).strip() for isa in instruction_sets()} == {digest}


def test_unseeded_processes_and_their_children_differ() -> None:
    script = """
import os, brazen as bz
bz.rand()
if os.fork() != 0:
    os.wait()
print(bz.randint(2**62).item(), flush=True)
"""
    outputs = [output_of("-W", "ignore", "-c", script) for _ in range(2)]
    assert len(set("".join(outputs).split())) == 4


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bz.rand(2, dtype="int32"), TypeError, "rand: needs a float dtype"),
        (lambda: bz.randn(2.5), TypeError, "^randn: expected an integer"),
        (lambda: bz.rand(-1), ValueError, "negative"),
        (lambda: bz.rand(2**40, 2**40), ValueError, "overflows"),
        (lambda: bz.randint(3, 3), ValueError, "low must be less than high"),
        (lambda: bz.randint(0.5, 3), TypeError, "must be integers"),
        (lambda: bz.randint(0, 257, 2, "uint8"), OverflowError, "256"),
        (lambda: bz.randint(0, 2**64 + 1, 2, "uint64"), OverflowError, "uint64"),
        (lambda: bz.randint(2, dtype="float32"), TypeError, "integer dtype"),
        (lambda: bz.randperm(-1), ValueError, "negative"),
        (lambda: bz.randperm(257, "uint8"), OverflowError, "256"),
        (lambda: bz.seed(-1), ValueError, "seed: needs an integer from 0"),
        (lambda: bz.random(2, type="gamma"), ValueError, "'uniform' or 'normal'"),
    ],
)
def test_bad_parameters(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
