"""Random index expressions, as source that runs on brazen and on NumPy."""

from __future__ import annotations

from random import Random
from typing import Any

import numpy as np

Shape = tuple[int, ...]


def key_functions(xp: Any) -> dict[str, Any]:
    """What the keys call."""

    def indices(shape: Shape, bound: int, seed: int, dtype: str = "int64") -> Any:
        return xp.asarray(np.random.default_rng(seed).integers(-bound, bound, shape, dtype))

    def mask(shape: Shape, seed: int) -> Any:
        return xp.asarray(np.random.default_rng(seed).random(shape) < 0.5)

    return {"indices": indices, "mask": mask}


def _slice(random: Random, extent: int) -> str:
    start = random.randrange(extent + 1)
    stop = random.randint(start, extent)
    common = [":", ":", ":", "1:", ":-1", "1:-1", f"{start}:{start + 1}", f"{start}:{stop}"]
    return random.choice([*common, "::-1", "::2", "1::3", f"{stop}::-2"])


def _integer(random: Random, extent: int) -> str:
    return str(random.choice([0, -1, random.randrange(-extent, extent)]))


def _joined(random: Random, parts: list[str]) -> str:
    """Leaves whole axes to an ellipsis or to the end, and may add an axis."""
    if ":" in parts and random.random() < 0.3:
        parts[parts.index(":")] = "..."
    elif random.random() < 0.05:
        parts.insert(random.randint(0, len(parts)), "...")
    while parts and parts[-1] == ":" and "..." not in parts:
        parts.pop()
    if random.random() < 0.1:
        parts.insert(random.randint(0, len(parts)), "None")
    return ", ".join(parts) or "..."


def basic_key(random: Random, shape: Shape) -> str:
    parts = [":"] * len(shape)
    for axis in random.sample(range(len(shape)), min(len(shape), random.choice([1, 1, 2, 3]))):
        make = _integer if shape[axis] and random.random() < 0.4 else _slice
        parts[axis] = make(random, shape[axis])
    return _joined(random, parts)


def _index_array(random: Random, extent: int, count: int) -> str:
    shape = random.choice([(count,), (count,), (count,), (2, 1), (2, count), (1,), ()])
    text = f"indices({shape}, {extent}, {random.randrange(1000)}"
    return text + random.choice([")", ")", ", 'int32')", ").tolist()", ") // 2"])


def array_key(random: Random, shape: Shape) -> str:
    """A key with index arrays or a mask among other indices. The shape has elements."""
    parts: list[str] = []
    count = random.choice([0, 1, 2, 3, 3, 5, 5, 9])
    first, has_mask, axis = random.randrange(len(shape)), random.random() < 0.4, 0
    while axis < len(shape):
        covered, roll = 1, random.random()
        if axis == first and has_mask:
            covered, seed = random.randint(1, len(shape) - axis), random.randrange(1000)
            own = shape[axis : axis + covered]
            count = int(key_functions(np)["mask"](own, seed).sum())
            parts.append(f"mask({own}, {seed})")
        elif axis == first or (axis > first and roll < 0.3):
            parts.append(_index_array(random, shape[axis], count))
        else:
            parts.append((_integer if roll > 0.8 else _slice)(random, shape[axis]))
        axis += covered
    if random.random() < 0.05:
        parts.insert(random.randint(0, len(parts)), "True")
    return _joined(random, parts)
