"""Colour quantisation by k-means, as plain array code: `xp` is either numpy or brazen.

Pixels are held as three planes, (3, pixels), and everything stays in float32. That suits NumPy,
whose loops are slow along an axis of length 3. Code for NumPy alone could go further, with a matrix
product for the distances and np.bincount for the means.
"""

from typing import Any, TypeAlias

Array: TypeAlias = Any  # an array of the library that `xp` is


def nearest_colour(xp: Any, planes: Array, palette: Array) -> Array:
    """For each pixel, the row of the (colours, 3) palette that is closest to it."""
    distances = xp.sum((planes - palette[:, :, None]) ** 2, axis=1)
    return xp.argmin(distances, axis=0)


def refine(xp: Any, planes: Array, palette: Array) -> Array:
    """Moves each colour to the mean of the pixels that are nearest to it, if any are."""
    labels = nearest_colour(xp, planes, palette)
    members = xp.astype(labels == xp.arange(len(palette))[:, None], xp.float32)
    totals = xp.sum(members[:, None] * planes, axis=2)
    counts = xp.sum(members, axis=1, keepdims=True)
    return xp.where(counts > 0, totals / xp.maximum(counts, 1), palette)


def quantize(xp: Any, image: Array, palette: Array, iterations: int) -> Array:
    """The uint8 (height, width, 3) image in the colours that k-means reaches from `palette`."""
    pixels = xp.reshape(image, (-1, 3))
    planes = xp.astype(xp.stack([pixels[:, channel] for channel in range(3)]), xp.float32)
    palette = xp.astype(palette, xp.float32)
    for _ in range(iterations):
        palette = refine(xp, planes, palette)
    colours = xp.astype(xp.round(palette), xp.uint8)
    return xp.reshape(xp.take(colours, nearest_colour(xp, planes, palette), axis=0), image.shape)
