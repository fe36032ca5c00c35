"""Sorts out the arguments of gradient, which may be for several axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brazen import _core
from brazen._numpy import asarray


def gradient(
    f: ArrayLike, *spacings: ArrayLike, axis: int | Sequence[int] | None = None, edge_order: int = 1
) -> Any:
    """Finite differences along one axis, or a tuple of them along several. See also grad.

    Give one distance for all the axes, or a distance or the coordinates for each.
    """
    samples = asarray(f)
    every = range(samples.ndim)
    axes = every if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, samples.ndim)
    if not spacings or (len(spacings) == 1 and np.ndim(spacings[0]) == 0):
        spacings = (spacings or (1,)) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(axes)} axes need as many spacings, got {len(spacings)}")
    slopes = tuple(
        _core._gradient(samples, along, spacing, edge_order)
        for along, spacing in zip(axes, spacings, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes
