"""Every schedule gives the same bits on every tier, instruction set, compiler and thread count."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from measuring import normal
from random_programs.order import ordered_reduce
from targets import instruction_sets, output_of

pytestmark = pytest.mark.own_tiers


@pytest.mark.parametrize(("compiler", "threads"), [("g++", 1), ("g++", 2), ("clang++", 3)])
def test_each_schedule_keeps_the_order_of_a_sum(compiler: str, threads: int) -> None:
    for isa in instruction_sets():
        output_of("-m", "schedule_cases", isa=isa, cxx=compiler, num_threads=threads)


@pytest.mark.parametrize("length", [0, 1, 32, 33, 512, 513, 1537, 100_000])
def test_the_model_of_the_order_is_an_accurate_sum(length: int) -> None:
    counts = np.arange(length, dtype=np.float64)
    assert ordered_reduce(np.add, counts, (0,)) == length * (length - 1) / 2
    terms = abs(normal(length))
    assert ordered_reduce(np.add, terms, (0,)) == pytest.approx(math.fsum(terms), rel=3e-7)


def test_random_programs() -> None:
    reached: Counter[str] = Counter()
    targets = [(isa, threads) for isa in instruction_sets() for threads in (1, 2)]
    count = 72 // len(targets)
    for number, (isa, threads) in enumerate(targets):
        seeds = f"--first={number * count}", f"--count={count}"
        output = output_of("-m", "random_programs", *seeds, isa=isa, num_threads=threads)
        reached.update(json.loads(output))
    assert set(+reached) >= {"map", "row", "column", "split", "tile", "unrolled", "plan reused"}
