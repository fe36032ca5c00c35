"""Holding gradients to finite differences in float64."""

import numpy as np

import brazen as bz

STEP = 1e-6


def check_differences(function, *shapes):
    """Compares first and second derivatives along a random direction. Inputs are in (0.2, 0.8)."""
    generator = np.random.default_rng(3)
    values = [generator.uniform(0.2, 0.8, shape) for shape in shapes]
    directions = [generator.uniform(0.5, 1.5, shape) for shape in shapes]

    def along(y, inputs):
        gradients = bz.grad(y, inputs)
        assert [(g.shape, g.dtype) for g in gradients] == [(x.shape, x.dtype) for x in inputs]
        return sum((g * d).sum() for g, d in zip(gradients, directions, strict=True))

    def derivatives(shift):
        inputs = [bz.asarray(x + shift * d) for x, d in zip(values, directions, strict=True)]
        y = function(*inputs)
        # Uneven weights show a misplaced element, and the sine gives linear ops a second order.
        loss = bz.sin(y + bz.arange(y.size).reshape(y.shape).astype("float64")).sum()
        first = along(loss, inputs)
        return [float(each) for each in bz.stack([loss, first, along(first, inputs)])]

    below, exact, above = (derivatives(shift) for shift in (-STEP, 0, STEP))
    differences = (np.array(above) - below)[:2] / (2 * STEP)
    np.testing.assert_allclose(exact[1:], differences, rtol=1e-6, atol=1e-7)
