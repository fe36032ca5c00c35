"""The GPU's scalar routines. On hardware this is the conformance test of the inline PTX and of
CUDA's maths functions, for which the emulator has the host's.
"""

from collections.abc import Callable

import numpy as np
import pytest
from comparing import INTEGERS, assert_matches
from random_programs import model

import brazen as bz

pytestmark = pytest.mark.cuda

FLOATS = ("float16", "bfloat16", "float32", "float64")


def assert_as_on_the_cpu(program: Callable[[], list[bz.Array]]) -> None:
    results = program()
    bz.sync(results)
    with bz.flag_scope(use_cuda=0):
        expected = program()
        bz.sync(expected)
    for number, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
        assert (actual.device, wanted.device) == ("cuda:0", "cpu")
        assert_matches(actual, wanted.data, label=number)


def awkward_values(dtype: str, seed: int = 0) -> np.ndarray:
    """Any bits, powers of two and the ties of each narrower type, with their neighbours."""
    host = np.dtype("float32" if dtype == "bfloat16" else dtype)
    rng = np.random.default_rng(seed)
    ties = [2**power + (2**power >> bits) for power in range(64) for bits in (8, 11, 24, 53, 99)]
    whole = np.add.outer(np.array(ties, np.uint64), np.array([-1, 0, 1]).astype(np.uint64)).ravel()
    with np.errstate(all="ignore"):
        edges = np.concat([whole, -whole]).astype(host)
        if host.kind == "f":
            near = (
                whole
                * np.array([[1], [2.0**-40], [2.0**-160]])
                * (1 + np.array([[[0]], [[1e-15]]]))
            )
            edges = np.concat(
                [near.ravel(), -near.ravel(), [0, -0.0, np.inf, -np.inf, np.nan]]
            ).astype(host)
    return rng.permutation(np.concat([edges, np.frombuffer(rng.bytes(4096 * host.itemsize), host)]))


@pytest.mark.parametrize("source", [*FLOATS, *INTEGERS])
def test_casts_give_the_bits_of_the_cpu(source: str) -> None:
    values = awkward_values(source)
    targets = ("bool", *FLOATS, *INTEGERS)
    assert_as_on_the_cpu(
        lambda: [x.astype(to) for x in [bz.array(values, source)] for to in targets]
    )


@pytest.mark.parametrize("dtype", [*FLOATS, "int8", "uint16", "int32", "int64", "uint64"])
def test_exact_functions_give_the_bits_of_the_cpu(dtype: str) -> None:
    first, second = awkward_values(dtype), awkward_values(dtype, seed=1)
    functions = [bz.maximum, bz.minimum, bz.floor_divide, bz.remainder, bz.multiply]
    if dtype in INTEGERS:
        functions += [bz.pow, bz.bitwise_left_shift, bz.bitwise_right_shift]

    def program() -> list[bz.Array]:
        x, y = bz.array(first, dtype), bz.array(second, dtype)
        return [function(x, other) for other in (y, -x) for function in functions]

    assert_as_on_the_cpu(program)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_maths_functions_are_within_4_ulp(dtype: str) -> None:
    rng = np.random.default_rng(0)
    ordinary = [rng.uniform(-bound, bound, 3000) for bound in (1, 10, 100)]
    values = np.concat([awkward_values(dtype), *ordinary], dtype=dtype)
    operands = [values, rng.permutation(values)]
    arrays = [bz.array(each) for each in operands]
    counts = dict.fromkeys(model.UNARY_MATHS, 1) | dict.fromkeys([*model.BINARY_MATHS, "pow"], 2)
    results = {name: getattr(bz, name)(*arrays[:count]) for name, count in counts.items()}
    bz.sync(list(results.values()))
    with np.errstate(all="ignore"):
        for name, count in counts.items():
            exact = getattr(model.NAMESPACE, name)(
                *(model.Value(x, dtype) for x in operands[:count])
            )
            wrong = ~exact.accepts(results[name].data)
            assert not wrong.any(), (name, [x[wrong][:3] for x in operands[:count]])
