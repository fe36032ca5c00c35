"""Deep and wide graphs give the right values from kernels of bounded size."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pytest
from comparing import assert_matches, numbered

import brazen as bz

MOST_SOURCE_LINES = 2000


def long_chain(xp: Any, x: Any) -> Any:
    for step in range(5000):
        x = x * 3 + step
    return x


def shared_subexpressions(xp: Any, x: Any) -> Any:
    previous = x
    for _ in range(5000):
        x, previous = (x ^ previous) + x, x
    return x


def repeated_stencil(xp: Any, x: Any) -> Any:
    for _ in range(200):
        padded = xp.pad(x, 1)
        x = padded[2:, 1:-1] + padded[:-2, 1:-1] - padded[1:-1, 2:]
    return x


def repeated_normalising(xp: Any, x: Any) -> Any:
    for step in range(300):
        x = x * 3 - x.max(step % 2, keepdims=True)
    return x


def inputs(xp: Any, x: Any) -> list[Any]:
    return [xp.asarray(np.asarray(x) * number) for number in range(600)]


def operands_from_the_left(xp: Any, x: Any) -> Any:
    return reduce(lambda total, term: total - term * 3, inputs(xp, x))


def operands_from_the_right(xp: Any, x: Any) -> Any:
    return reduce(lambda total, term: term * 3 - total, inputs(xp, x))


def many_reductions(xp: Any, x: Any) -> Any:
    return sum(x.reshape(-1)[: 2 + count].max() for count in range(200))


def wide_concat(xp: Any, x: Any) -> Any:
    return xp.concat([x[: 2 + piece % 5] + piece for piece in range(1000)]) * 2


def concat_of_one_array(xp: Any, x: Any) -> Any:
    return xp.concat([x] * 1000, axis=1)


def wide_stack_of_elements(xp: Any, x: Any) -> Any:
    return xp.stack([x[piece % 12, piece % 35] for piece in range(1000)])


def growing_concat(xp: Any, x: Any) -> Any:
    for _ in range(300):
        x = xp.concat([x, x[-2:] + 1])
    return x


def chain_of_flips(xp: Any, x: Any) -> Any:
    for _ in range(3001):
        x = x[::-1].T
    return x


def chain_of_shuffles(xp: Any, x: Any) -> Any:
    for _ in range(200):
        x = x.T.reshape(x.shape)
    return x


def chain_of_pads(xp: Any, x: Any) -> Any:
    for step in range(200):
        x = xp.pad(x, ((1, 0), (0, 0)), constant_values=step)
    return x


def chain_of_takes(xp: Any, x: Any) -> Any:
    x = x.reshape(-1)
    position = x
    for _ in range(300):
        position = xp.take(x, position)
    return position


@pytest.mark.parametrize(
    "program",
    [
        long_chain,
        shared_subexpressions,
        repeated_stencil,
        repeated_normalising,
        operands_from_the_left,
        operands_from_the_right,
        many_reductions,
        wide_concat,
        concat_of_one_array,
        wide_stack_of_elements,
        growing_concat,
        chain_of_flips,
        chain_of_shuffles,
        chain_of_pads,
        chain_of_takes,
    ],
)
def test_large_graph(program: Callable[[Any, Any], Any]) -> None:
    values = numbered(12, 35)
    result = program(bz, bz.array(values))
    longest = max(kernel.source.count("\n") for kernel in bz.explain(result).kernels)
    assert longest <= MOST_SOURCE_LINES
    with np.errstate(over="ignore"):
        assert_matches(result, program(np, values))


def test_many_arrays_synced_at_once() -> None:
    values = numbered(12, 35)
    x = bz.array(values)
    results = [x + number for number in range(1000)]
    bz.sync(results)
    for number, result in enumerate(results):
        assert_matches(result, values + number)
