"""What the runtime costs beside its kernels, against the project's targets."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from measuring import format_seconds, in_fresh_process, seconds_for, statement_seconds

import brazen as bz

MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class Row:
    what: str
    figure: float
    limit: float | None = None  # None for a figure that only gives context
    unit: str = ""
    detail: str = ""

    def __str__(self) -> str:
        target = verdict = ""
        if self.limit is not None:
            target = f"<= {self.limit:.4g}{self.unit}"
            verdict = "met" if self.figure <= self.limit else "MISSED"
        figure = f"{self.figure:.4g}{self.unit}"
        return f"{self.what:46}{figure:>11}{target:>14}  {verdict:8}{self.detail}".rstrip()


def ratio_row(what: str, seconds: float, baseline: float, limit: float | None) -> Row:
    detail = f"{format_seconds(seconds)} / {format_seconds(baseline)}"
    return Row(what, seconds / baseline, limit, "x", detail)


def stored(*shape: int) -> bz.Array:
    """Values from 1 to 2, made without a temporary that would raise the peak of memory."""
    return bz.linspace(1.0, 2.0, int(np.prod(shape))).reshape(shape).sync()


def sync_seconds(x: bz.Array) -> float:
    return seconds_for(x.sync)


def operands(xp: Any, length: int) -> dict[str, Any]:
    return {"xp": xp} | {name: xp.asarray(stored(length).numpy()) for name in "xyz"}


def recording() -> Iterator[Row]:
    for statement in ("x + y", "x * 2.0", "xp.exp(x)"):
        seconds, baseline = statement_seconds(
            (statement, operands(bz, 4)), (statement, operands(np, 4))
        )
        yield ratio_row(f"record {statement} / NumPy", seconds, baseline, 1 / 3)


def small_sync() -> Iterator[Row]:
    expression = "(x * y + z) * x"
    names = operands(bz, 100)
    whole, baseline = statement_seconds(
        (f"({expression}).sync()", names), (expression, operands(np, 100))
    )
    yield ratio_row("record and sync 3 ops on 100 elements / NumPy", whole, baseline, 2)

    def sync_alone() -> float:
        x, y, z = (names[name] for name in "xyz")
        pending = [(x * y + z) * x for _ in range(200)]
        return seconds_for(lambda: [array.sync() for array in pending]) / len(pending)

    alone = statistics.median(sync_alone() for _ in range(200))
    yield ratio_row("  the sync alone / NumPy", alone, baseline, 2)


def first_softmax_seconds() -> float:
    x = bz.asarray(np.ones((64, 1000), np.float32))
    return sync_seconds(bz.softmax(x))


def compiling() -> Iterator[Row]:
    samples = [1e3 * in_fresh_process(first_softmax_seconds) for _ in range(7)]
    detail = f"{min(samples):.0f} to {max(samples):.0f} ms in {len(samples)} fresh processes"
    yield Row("first softmax, with an empty cache", statistics.median(samples), 100, " ms", detail)


def compiles_over_lengths() -> int:
    bz.flags.tier = "compiled"
    # 200 distinct lengths from 1 to about 100,000, most of them short.
    for step, growth in enumerate(np.geomspace(1, 100_000, 200)):
        x = bz.asarray(np.ones(int(growth) + step, np.float32))
        bz.sum(bz.tanh(x * (step / 7)) + step).sync()
    return bz.stats()["kernels_compiled"]


def lengths() -> Iterator[Row]:
    yield Row("compiles for 200 lengths and scalars", in_fresh_process(compiles_over_lengths), 3)


def indexing() -> Iterator[Row]:
    x = stored(1000, 100)
    bz.empty_cache()
    before = bz.stats()["plan_misses"]
    for i in range(1000):
        (x[i] * 2).sync()
    yield Row("plan misses for x[i] * 2, 1,000 values of i", bz.stats()["plan_misses"] - before, 1)


def shared_graph(x: bz.Array, op_count: int) -> bz.Array:
    """Each step reads the two before it, so as a tree this would be exponentially large."""
    steps = [x, x]  # Named, so that no flush takes part of the graph before it is timed.
    for _ in range(op_count // 4):
        previous, current = steps[-2:]
        steps.append((current + previous) * 0.5 - (current > previous))
    return steps[-1]


@bz.flag_scope(tier="compiled")
def new_length_seconds() -> tuple[float, float]:
    sync_seconds(shared_graph(stored(100), 500))
    # Short arrays, so that the kernels' own time hides little of the difference.
    inputs = [stored(length) for length in range(101, 201)]
    pairs = [[sync_seconds(shared_graph(x, 500)) for _ in range(2)] for x in inputs]
    first, again = map(statistics.median, zip(*pairs, strict=True))
    return first, again


def new_length() -> Iterator[Row]:
    yield ratio_row("500 ops at a new length / a plan hit", *new_length_seconds(), 3)


@bz.flag_scope(tier="compiled")
def planning_seconds(op_count: int) -> float:
    """A whole sync that misses the plan cache, when its kernels are already loaded."""
    x = stored(100)

    def replan() -> float:
        bz.empty_cache()
        return sync_seconds(shared_graph(x, op_count))

    replan()
    return statistics.median(replan() for _ in range(5))


def planning() -> Iterator[Row]:
    yield ratio_row("plan 10,000 ops / 1,000", planning_seconds(10_000), planning_seconds(1000), 15)


def chain(x: bz.Array) -> bz.Array:
    wave = bz.sin(x) * bz.exp(-x)
    return bz.sqrt(wave * wave + 1.0) - wave


def nbody(positions: bz.Array) -> bz.Array:
    offsets = positions - positions[:, None]
    distances = bz.sqrt(bz.sum(offsets**2, axis=2, keepdims=True) + 1e-3)
    return bz.sum(offsets / (distances * distances * distances), axis=1)


MEMORY_CASES: dict[str, tuple[Callable[[bz.Array], bz.Array], tuple[int, ...]]] = {
    "a fused chain": (chain, (10_000_019,)),
    "nbody": (nbody, (4099, 3)),
}


def process_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith(f"{field}:"))


def peak_bytes(case: str) -> tuple[int, int, int]:
    """The bytes of input and output, the allocator's peak and the growth of the resident set."""
    function, shape = MEMORY_CASES[case]
    stored(2)  # The first kernel loads code and starts the compiler, whatever the program.
    resident = process_bytes("VmRSS")
    x = stored(*shape)
    result = function(x).sync()
    growth = process_bytes("VmHWM") - resident
    return x.data.nbytes + result.data.nbytes, bz.stats()["peak_bytes"], growth


def memory() -> Iterator[Row]:
    for case in MEMORY_CASES:
        needed, peak, growth = (size / MEBIBYTE for size in in_fresh_process(peak_bytes, case))
        detail = f"input and output {needed:.4g} MiB; resident set grew {growth:.4g} MiB"
        yield Row(f"peak memory of {case}", peak, needed + max(needed / 10, 1), " MiB", detail)


MEASUREMENTS: dict[str, Callable[[], Iterator[Row]]] = {
    measurement.__name__: measurement
    for measurement in (
        recording,
        small_sync,
        compiling,
        lengths,
        indexing,
        new_length,
        memory,
        planning,
    )
}


def report(names: Sequence[str]) -> None:
    print(f"{'overhead':46}{'figure':>11}{'target':>14}")
    for name in names:
        for row in MEASUREMENTS[name]():
            print(row, flush=True)
