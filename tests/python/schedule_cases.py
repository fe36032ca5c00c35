"""A script that runs a kernel of each schedule and holds it to exact values.

Sums are held to the documented order, so passing on two targets means the same bits on both.
"""

import os
from collections.abc import Callable

import numpy as np
from comparing import assert_matches
from measuring import normal
from random_programs.order import ordered_reduce

import brazen as bz

SPLIT = "split" if int(os.environ["BRAZEN_NUM_THREADS"]) > 1 else None


def check(result: bz.Array, expected: np.ndarray, schedule: str | None = None) -> None:
    (kernel,) = bz.explain(result).kernels
    assert schedule in (None, kernel.schedule), f"expected {schedule}:\n{kernel.source}"
    assert_matches(result, expected, label=kernel.source)


def check_sum(terms: np.ndarray, schedules: tuple[str | None, str | None] = (None, None)) -> None:
    """The same terms, laid out along rows and along columns."""
    expected = ordered_reduce(np.add, terms, (1,))
    check(bz.array(terms).sum(1), expected, schedules[0])
    check(bz.array(terms.T).sum(0), expected, schedules[1])


def check_unrolled(program: Callable[[], bz.Array], expected: np.ndarray) -> None:
    check(program(), expected)
    for _ in range(5000):
        program().sync()
    assert "unrolled" in bz.explain(program()).kernels[0].ir
    check(program(), expected)


def check_sums() -> None:
    for length in (2, 31, 32, 33, 47, 511, 512, 513, 1024, 1025, 1536):
        check_sum(normal(37, length))
    check_sum(normal(600, 7 * 512 + 1), ("row", None))
    check_sum(normal(601, 700), ("row", "column"))
    check_sum(normal(601, 700).astype(np.float64), ("row", "column"))
    check_sum(normal(2, 1000 * 512 + 77), (SPLIT, SPLIT))

    # Narrow and wide neighbours in a kernel change the number of lanes.
    terms = normal(40, 1300)
    expected = ordered_reduce(np.add, terms, (1,))
    check(bz.array(terms).sum(1).astype(bz.float64) * 2, expected.astype(np.float64) * 2)


def check_hot_sums() -> None:
    """Only compiled kernels are unrolled."""
    points = normal(700, 3)
    x = bz.array(points)
    check_unrolled(lambda: (x * x).sum(1), ordered_reduce(np.add, points * points, (1,)))


def check_other_kernels() -> None:
    a, b = normal(601, 700), normal(700, 601, seed=1)
    x, y = bz.array(a), bz.array(b)
    check(bz.where(x > 0, x.sqrt(), x / 3), np.where(a > 0, np.sqrt(abs(a)), a / 3), "map")
    check(x - y.T, a - b.T, "tile")
    check(bz.pad(x[:, ::-1], 2).astype(bz.float16), np.pad(a[:, ::-1], 2).astype(np.float16), "map")
    check(x - x.max(1, keepdims=True), a - a.max(1, keepdims=True), "row")
    check((x * 2).round().argmin(0), (a * 2).round().argmin(0), "column")
    long = normal(1 << 20).round()
    check(bz.array(long).argmax(), long.argmax(), SPLIT)


if __name__ == "__main__":
    for bz.flags.tier in ("interpreted", "compiled"):
        check_sums()
        check_other_kernels()
    check_hot_sums()
