"""Time and peak memory at ten times an input that is already too large for the cache."""

import math
from functools import partial

import numpy as np
from measuring import format_seconds, median_seconds
from programs import PROGRAMS

import brazen as bz

SMALLER_BYTES = 80 << 20
TARGET = 12
# Their work is in proportion to the first extent of the first input.
NAMES = [
    *("rgb_to_ycbcr", "image_to_planes", "sobel", "pixel_shuffle", "heated_plate", "sandpile"),
    *("rms_norm", "batch_norm_relu", "log_sum_exp", "merge_heads", "swiglu_half", "cosine_scores"),
    *("black_scholes", "column_statistics", "asian_option", "hash_buckets"),
]


def measure(name: str, copies: int) -> tuple[float, int]:
    """With that many copies, one under another, of the inputs that have the first one's rows."""
    program = PROGRAMS[name]
    values = program.make_inputs()
    bz.empty_cache()
    inputs = [
        bz.concat([bz.asarray(x)] * copies) if len(x) == len(values[0]) else bz.asarray(x)
        for x in values
    ]
    bz.sync(*inputs)
    run = partial(program.function, bz, *inputs)
    bz.sync(*run())
    bz._core._reset_peak_bytes()
    return median_seconds(lambda: bz.sync(*run()), 0.2), bz.stats()["peak_bytes"]


def report() -> None:
    print(f"{'':24}{'time':>10}{'x10':>10}{'growth':>8}{'memory':>8}   target: {TARGET} at most")
    for name in NAMES:
        first = PROGRAMS[name].inputs[0]
        size = math.prod(first.shape) * np.dtype(first.dtype).itemsize
        copies = math.ceil(SMALLER_BYTES / size)
        (time, peak), (larger_time, larger_peak) = (measure(name, n * copies) for n in (1, 10))
        times = f"{format_seconds(time):>10}{format_seconds(larger_time):>10}"
        print(f"{name:24}{times}{larger_time / time:8.1f}{larger_peak / peak:8.1f}", flush=True)
