from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from comparing import assert_matches
from measuring import growth

import brazen as bz


@pytest.mark.parametrize("padding", range(4))
def test_a_flush_does_not_round_a_step(padding):
    """A new thread counts its ops from 0, so the padding moves the flushes to each op in turn."""

    def loop():
        w, x, g = bz.zeros(4), bz.ones(4), np.full(4, 2**-20, "float32")
        for _ in range(padding):
            bz.zeros(1)
        with bz.flag_scope(amp_level=4, no_grad=True), growth() as grown:
            for _ in range(30_000):
                w -= bz.asarray(g) * 2**-10 * 2**-10
                x = x * 1
        assert grown["kernels_launched"] > 0 and grown["live_nodes"] < 60_000
        return w

    with ThreadPoolExecutor(1) as pool:
        assert_matches(pool.submit(loop).result(), np.full(4, -30_000 * 2**-40, "float32"))
