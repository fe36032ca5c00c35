"""Element-wise chains under amp_level=5, beside the same code in float32.

Each float16 op is rounded, so on a CPU a longer chain is bound by conversions and not by memory.
"""

import statistics
from collections.abc import Callable
from functools import partial

import numpy as np
from engines import Placement
from measuring import format_seconds, seconds_for

import brazen as bz

Chain = Callable[[bz.Array, bz.Array, bz.Array], bz.Array]

TARGET = 1.7
CHAINS: dict[str, Chain] = {
    "a * b + c": lambda a, b, c: a * b + c,
    "relu(a * b + c)": lambda a, b, c: bz.relu(a * b + c),
    "(a * b + c) * 0.5 + a": lambda a, b, c: (a * b + c) * 0.5 + a,
}
TOLERANCE = 7 * 2**-11  # seven roundings of values below 2


def evaluate(chain: Chain, level: int, inputs: list[bz.Array]) -> bz.Array:
    with bz.flag_scope(amp_level=level):
        return chain(*inputs).sync()


def report(placement: Placement) -> bool:
    """Says whether every result was right."""
    size = 1 << 12 if placement.is_rehearsal else 1 << 25
    data = np.random.default_rng(0).random((3, size), np.float32)
    print(f"{size:,} elements in float32 and under amp_level=5 (target {TARGET}x)")
    succeeded = True
    with bz.flag_scope(use_cuda=placement.device == "cuda"):
        inputs = {}
        for level in (0, 5):
            with bz.flag_scope(amp_level=level):
                inputs[level] = [bz.asarray(row) for row in data]
        for name, chain in CHAINS.items():
            runs = [partial(evaluate, chain, *each) for each in inputs.items()]
            is_right = bool(np.allclose(runs[0](), runs[1](), rtol=0, atol=TOLERANCE))
            succeeded &= is_right
            # They take turns, so that a change in the machine's speed leaves their ratio alone.
            rounds = [[seconds_for(run) for run in runs] for _ in range(21)]
            single, half = map(statistics.median, zip(*rounds, strict=True))
            times = f"{format_seconds(single):>10}{format_seconds(half):>10}"
            print(f"{name:24}{times}{single / half:7.2f}x{'' if is_right else '  WRONG'}")
    print(flush=True)
    return succeeded
