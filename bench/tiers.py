"""The interpreter, the wait for compiled code, and importing, against the project's targets."""

import compileall
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import comparison
import numpy as np
from engines import Placement
from measuring import in_fresh_process, seconds_for
from overheads import Row, ratio_row
from programs import PROGRAMS

import brazen as bz

EXPRESSION_COUNT = 1000
FORMS = [
    *("({} + {})", "({} - {})", "({} * {})", "({} / {})", "xp.maximum({}, {})"),
    *("xp.where({} > 1.5, {}, y)", "({} * 0.5)", "xp.tanh({})", "xp.abs({})", "xp.sin({})"),
]
ENDINGS = ["{}", "{}", "{}", "xp.sum({})", "xp.max({}, axis=-1)", "xp.mean({}, axis=0)"]


def random_expression(choices: random.Random, op_count: int) -> str:
    if op_count == 0:
        return choices.choice("xyz")
    form = choices.choice(FORMS)
    first = op_count - 1 if form.count("{}") == 1 else choices.randrange(op_count)
    return form.format(*(random_expression(choices, n) for n in (first, op_count - 1 - first)))


def small_expression_seconds(shape: list[int]) -> tuple[float, float, int]:
    """In brazen and in NumPy, with the values read, and the kernels that were compiled."""
    choices = random.Random(0)
    texts: dict[str, None] = {}
    while len(texts) < EXPRESSION_COUNT:
        texts[choices.choice(ENDINGS).format(random_expression(choices, choices.randint(2, 8)))] = (
            None
        )
    functions = [eval(f"lambda xp, x, y, z: {text}") for text in texts]
    values = np.random.default_rng(0).uniform(1, 2, (3, *shape)).astype(np.float32)

    def seconds(xp: Any) -> float:
        inputs = [xp.asarray(each) for each in values]
        return seconds_for(lambda: [np.asarray(function(xp, *inputs)) for function in functions])

    with np.errstate(all="ignore"):
        baseline = seconds(np)
    own = seconds(bz)
    bz.sync_all()
    return own, baseline, bz.stats()["kernels_compiled"]


def small_expressions() -> Iterator[Row]:
    for shape in ([10], [1000], [64, 64], [200, 300]):
        own, baseline, compiled = in_fresh_process(small_expression_seconds, shape)
        yield ratio_row(f"1,000 expressions on {shape}, once / NumPy", own, baseline, 5)
        yield Row("  their compiles", compiled, 0)


def seconds_until_compiled() -> float:
    """From the first call of a softmax that keeps every core busy."""
    x = bz.asarray(np.ones((4096, 1024), np.float32))
    start = time.perf_counter()
    while (counts := bz.stats())["kernels_interpreted"] == counts["kernels_launched"]:
        bz.softmax(x).sync()
    return time.perf_counter() - start


def swapping() -> Iterator[Row]:
    def row(what: str) -> Row:
        samples = [in_fresh_process(seconds_until_compiled) for _ in range(5)]
        detail = f"{min(samples):.2f} to {max(samples):.2f} s in {len(samples)} fresh processes"
        return Row(what, statistics.median(samples), 0.5, " s", detail)

    yield row("a hot softmax runs compiled after")
    spinning = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spinning) for _ in os.sched_getaffinity(0)]
    try:
        yield row("  with another process on every core")
    finally:
        for process in others:
            process.kill()
            process.wait()


def importing() -> Iterator[Row]:
    def seconds(module: str) -> float:
        command = [sys.executable, "-c", f"import {module}"]
        return seconds_for(lambda: subprocess.run(command, check=True))

    compileall.compile_dir(bz.__path__[0], quiet=1)  # as pip does, and has done for NumPy
    extra = [seconds("brazen") - seconds("numpy") for _ in range(15)]
    yield Row("import brazen, less import numpy", 1e3 * statistics.median(extra), 50, " ms")


def report() -> bool:
    """Says whether every result was right."""
    print(f"{'tiers':46}{'figure':>11}{'target':>14}")
    for measurement in (small_expressions, swapping, importing):
        for row in measurement():
            print(row, flush=True)
    large = [name for name in PROGRAMS if not name.endswith("_small")]
    pythons = dict.fromkeys(["brazen", "numpy"], sys.executable)
    with comparison.saved_references(large) as references:
        placement = Placement("cpu", tier="interpreted")
        table = comparison.time_engines(pythons, placement, large, references)
    print("\nThe interpreter alone. The target is a geometric mean of 2.")
    comparison.print_table(table, "warm")
    return comparison.is_all_right(table)
