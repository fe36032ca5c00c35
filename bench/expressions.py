"""Element-wise ops written as scalar C++, beside the same in built-in ops."""

import time
import timeit
from collections.abc import Callable

from measuring import format_seconds

import brazen as bz

Op = Callable[[bz.Array], bz.Array]

GELU = "0.5 * x * (1 + tanh(0.79788 * (x + 0.044715 * x * x * x)))"


def gelu(x: bz.Array) -> bz.Array:
    return 0.5 * x * (1 + bz.tanh(0.79788 * (x + 0.044715 * x * x * x)))


def softplus(x: bz.Array) -> bz.Array:
    return bz.where(x > 20, x, bz.log1p(bz.exp(x)))


CASES: list[tuple[str, str, str, Op]] = [
    ("softplus", "float32", "x > 20 ? x : log1p(exp(x))", softplus),
    ("GELU", "float32", GELU, gelu),
    ("GELU", "float16", GELU, gelu),
    ("square", "float32", "x * x", lambda x: x * x),
    ("division", "int32", "x / 7 + x % 3", lambda x: x // 7 + x % 3),
    ("select", "uint8", "x > 9 ? x * 3 + 1 : x", lambda x: bz.where(x > 9, x * 3 + 1, x)),
]


def best_seconds(ops: list[Op], x: bz.Array) -> list[float]:
    """Processor time, with the ops taking turns, so that other work leaves their ratios alone."""
    calls = 1 + 20_000 // x.size
    timers = [
        timeit.Timer("op(x).sync()", timer=time.process_time, globals={"op": op, "x": x})
        for op in ops
    ]
    rounds = [[timer.timeit(calls) / calls for timer in timers] for _ in range(40)]
    return [min(samples) for samples in zip(*rounds, strict=True)]


def report() -> None:
    print("| Expression | Elements | Built-in | Translated | Compiled |\n|---|---|---|---|---|")
    for name, dtype, text, built_in in CASES:
        # Only the compiler understands a lambda.
        spellings = text, f"[&] {{ return {text}; }}()"
        ops = [built_in, *(bz.elementwise(each, "x", grad={"x": "dout"}) for each in spellings)]
        for count in (64, 1 << 20):
            x = (bz.rand(count) * 30).astype(dtype).sync()
            times = map(format_seconds, best_seconds(ops, x))
            print(f"| {name}, {dtype} | {count:,} | {' | '.join(times)} |", flush=True)
