"""What some code does to the runtime's counters."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

import brazen as bz


@contextmanager
def growth() -> Iterator[dict[str, int]]:
    """Gives a dict that, after the block, holds how much each of bz.stats() grew in it."""
    grown: dict[str, int] = {}
    bz.reset_peak_bytes()
    before = bz.stats()
    yield grown
    grown.update({name: value - before[name] for name, value in bz.stats().items()})


def normal(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)
